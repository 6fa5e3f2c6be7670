// The `states` step: a state machine whose states are steps, and whose transitions are their `next` entries.
import type { JsonObject, Value } from '../../expr/value.ts';
import type { ActionOf, Step } from '../../plan/step.ts';
import { flattenSteps, innerSteps } from '../../plan/walk.ts';
import { type BranchState, withApprovalsOf } from '../branch-state.ts';
import { emitEvent, evaluateCondition, type StepContext } from '../context.ts';
import { fail } from '../exits.ts';
import type { Coroutine } from '../scheduler.ts';

export function* runStates(context: StepContext, { steps, max }: ActionOf<'states'>): Coroutine<Value> {
  let visits: Record<string, number> = Object.fromEntries(steps.map(({ id }) => [id, 0]));
  const nextVisit = (id: string): number => (visits[id] ?? 0) + 1;
  let previous: JsonObject | undefined;
  let state = steps[0] as Step;
  const { branch } = context;
  const firstVisitStates = new Map<string, BranchState>();

  for (let total = 1; ; total++) {
    const { id, next } = state;
    visits = { ...visits, [id]: nextVisit(id) };
    if (!firstVisitStates.has(id)) firstVisitStates.set(id, branch.state);
    branch.state = withApprovalsOf(firstVisitStates.get(id) as BranchState, branch.state);
    const visit = { ...context, frame: context.frame.withBindings({ previous, visits }) };
    for (const inner of flattenSteps(innerSteps(state))) visit.frame.setResult(inner.id, undefined);
    const result = yield* visit.runStep(visit, state, `@${visits[id]}`);
    if (!next) return result;

    const index = next.findIndex((transition) => !transition.if || evaluateCondition(visit, transition.if));
    const to = next[index]?.to ?? fail('no_match', `No entry of next matches after the state ${id}.`);
    if (total >= max) fail('limit', `The states were visited ${max} times, and ${id} leads on to ${to}.`);
    const site = {
      ...context.site,
      step: state,
      address: context.addressPrefix + id,
      path: `${context.pathPrefix}${id}@${visits[id]}`,
      depth: context.depth,
    };
    emitEvent({ ...context, site }, { type: 'moved', index, to, visit: nextVisit(to) });
    previous = result === undefined ? { id } : { id, result };
    state = steps.find((step) => step.id === to) as Step;
  }
}
