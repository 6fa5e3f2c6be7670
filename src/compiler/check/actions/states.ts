// Type-checks a `states` step, which is a state machine. A state may run many times, so it is checked as a loop.
import type { ActionOf, Step } from '../../../plan/step.ts';
import { flattenSteps, innerSteps } from '../../../plan/walk.ts';
import { ABSENT, INTEGER, NEVER, objectOf, type Type, typeOfValue, unionOf } from '../../../types/index.ts';
import {
  bindLocals,
  type CheckContext,
  type CheckResult,
  type FlowFacts,
  forgetStateResults,
  withFacts,
} from '../context.ts';
import { StateGraph } from '../control-flow/state-graph.ts';
import type { StepNode } from '../control-flow/step-tree.ts';
import { checkLoop, type LoopTypes } from '../loops.ts';
import { checkStepCondition } from '../step-expressions.ts';

export function checkStates(context: CheckContext, action: ActionOf<'states'>): CheckResult {
  const { tree } = context.routine;
  const { node } = context.position;
  node.graph ??= new StateGraph(action.steps);
  const { graph } = node;
  // A state may read the result of any other state, or of a step inside one, before this pass has checked it.
  const members = flattenSteps(action.steps).map((step) => tree.of(step));
  const visits = objectOf(new Map(action.steps.map(({ id }) => [id, INTEGER])));

  return checkLoop(context, action, new Map(), (inner, assumed): { value: CheckResult; produced: LoopTypes } => {
    for (const member of members) member.result = assumed.get(member.step.id) ?? NEVER;
    const factsOnEntry = new Map<string, FlowFacts>();
    const ends: CheckResult[] = [];
    for (const state of new Set([...graph.order, ...action.steps])) {
      const sources = graph.sourcesOf(state);
      const isStart = state === action.steps[0];
      const previous = unionOf(
        [...new Set(sources)].map((source) => previousTypeAfter(tree.of(source))).concat(isStart ? ABSENT : []),
      );
      // Only a state with a single incoming transition knows what that transition's condition proved.
      const facts = (!isStart && sources.length === 1 && factsOnEntry.get(state.id)) || inner;
      const here = { ...withFacts(inner, facts), position: { node: tree.of(state), slot: 'start' as const } };
      const rerunIds = flattenSteps(innerSteps(state)).map(({ id }) => id);
      const visit = forgetStateResults(bindLocals(here, 'visit', { previous, visits }), 'visit', rerunIds);
      const outcome = visit.checkStep(visit, state);
      if (state.next) checkTransitions(withFacts(visit, outcome.after ?? visit), state, factsOnEntry);
      else ends.push(outcome);
    }
    const value = {
      type: unionOf(ends.map(({ type }) => type)),
      after: ends.some(({ after }) => after) ? context : undefined,
    };
    return { value, produced: new Map(members.map(({ step, result }) => [step.id, result])) };
  });
}

/** Returns the type that `previous` has in a state that follows this one. */
function previousTypeAfter({ step, result }: StepNode): Type {
  return objectOf({ id: typeOfValue(step.id), result: step.if || step.disabled ? unionOf([result, ABSENT]) : result });
}

/** Checks the conditions under a state's `next`, and records in `factsOnEntry` what each target state knows. */
function checkTransitions(visit: CheckContext, state: Step, factsOnEntry: Map<string, FlowFacts>): void {
  let context = forgetStateResults({ ...visit, position: { node: visit.position.node, slot: 'next' } }, 'next', [
    state.id,
  ]);
  for (const transition of state.next ?? []) {
    const branches = transition.if && checkStepCondition(context, transition.if);
    factsOnEntry.set(transition.to, branches?.whenTrue ?? context);
    if (branches) context = withFacts(context, branches.whenFalse);
  }
}
