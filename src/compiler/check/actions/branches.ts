// Type-checks the steps that branch: `switch` and `split`, which run one arm, and `parallel`, which runs them all.
import type { Expr } from '../../../expr/tree.ts';
import type { ActionOf, Step } from '../../../plan/step.ts';
import { ABSENT, objectOf, type Type, unionOf } from '../../../types/index.ts';
import { type CheckContext, type CheckResult, type FlowFacts, withFacts } from '../context.ts';
import type { StepGuard } from '../control-flow/step-tree.ts';
import { checkValue } from '../step-expressions.ts';

/** Checks a `switch`. Each arm knows that the conditions of the arms before it were false. */
export function checkSwitch(outer: CheckContext, { steps }: ActionOf<'switch'>): CheckResult {
  let context = outer;
  let earlierArmsFalse: StepGuard | undefined;
  let isExhaustive = false;
  const types: Type[] = [];
  const exits: { from: FlowFacts; after: FlowFacts }[] = [];
  for (const arm of steps) {
    const { taken, skipped, ...unconditional } = context.checkStep(context, arm);
    const node = context.routine.tree.of(arm);
    node.guard = { conditions: node.guard?.conditions ?? [], earlier: earlierArmsFalse };
    if (arm.disabled || isExhaustive) continue;
    const { type, after } = taken ?? unconditional;
    if (after) exits.push({ from: context, after });
    types.push(type);
    isExhaustive = !arm.if;
    if (arm.if)
      earlierArmsFalse = {
        conditions: context.routine.conditions.partsOf(arm.if, false, context.binders),
        earlier: earlierArmsFalse,
      };
    if (skipped) context = withFacts(context, skipped);
    isExhaustive ||= arm.if !== undefined && isExhausted({ ...context, position: { node, slot: 'start' } }, arm.if);
  }
  if (!isExhaustive) {
    types.push(ABSENT);
    exits.push({ from: context, after: context });
  }
  // If all arms but one always return or fail, the following steps know what that one arm knows.
  return { type: unionOf(types), after: exits.length > 1 ? exits[0]?.from : exits[0]?.after };
}

/** Whether the failed comparisons leave no possible value, as when every member of an enum has an arm. */
function isExhausted(context: CheckContext, test: Expr): boolean {
  if (test.t === 'logical') return test.op === '||' && isExhausted(context, test.right);
  if (test.t === 'unary' && test.op === '!') return isExhausted(context, test.value);
  const subjects = test.t === 'binary' ? [test.left, test.right] : [test];
  const silent = { ...context, report: (): void => undefined };
  return subjects.some((subject) => checkValue(silent, subject).type.kind === 'never');
}

export function checkSplit(context: CheckContext, { steps, by }: ActionOf<'split'>): CheckResult {
  if (by) checkValue(context, by);
  // An arm with weight 0 counts too, so that changing the weights never changes a type.
  const outcomes = steps.map((arm) => context.checkStep(context, arm)).filter((_, at) => !steps[at]?.disabled);
  if (outcomes.length === 0) return { type: ABSENT, after: context };
  return {
    type: unionOf(outcomes.map(({ type }) => type)),
    after: outcomes.some(({ after }) => after) ? context : undefined,
  };
}

/** Checks a `parallel`. Each step knows what the steps it waits for have proven, and later steps know all of it. */
export function checkParallel(context: CheckContext, { steps }: ActionOf<'parallel'>): CheckResult {
  const outcomes = new Map<string, CheckResult>();
  const provenBy = (ids: string[]): FlowFacts => {
    const all = ids.flatMap((id) => outcomes.get(id)?.after ?? []);
    const scope = all.reduce((sum, facts) => sum.andFactsOf(facts.scope, context.scope), context.scope);
    return { scope, known: all.reduce((sum, { known }) => sum | known, context.known) };
  };
  for (const step of inDependencyOrder(steps)) {
    outcomes.set(step.id, context.checkStep(withFacts(context, provenBy(step.after ?? [])), step));
  }
  const fields = new Map(steps.map(({ id }) => [id, outcomes.get(id)?.type as Type]));
  const completes = [...outcomes.values()].every(({ after }) => after);
  return { type: objectOf(fields), after: completes ? provenBy([...fields.keys()]) : undefined };
}

/** Puts each step after those that it waits for. Steps in a cycle, which is already reported, come last. */
function inDependencyOrder(steps: Step[]): Set<Step> {
  const pendingCounts = new Map(steps.map((step) => [step, step.after?.length ?? 0]));
  const dependents = new Map(steps.map(({ id }): [string, Step[]] => [id, []]));
  for (const step of steps) for (const id of step.after ?? []) dependents.get(id)?.push(step);
  const order = new Set(steps.filter((step) => pendingCounts.get(step) === 0));
  // Iterating over a set also visits the entries that are added during the loop.
  for (const { id } of order) {
    for (const dependent of dependents.get(id) ?? []) {
      pendingCounts.set(dependent, (pendingCounts.get(dependent) ?? 0) - 1);
      if (pendingCounts.get(dependent) === 0) order.add(dependent);
    }
  }
  return new Set([...order, ...steps]);
}
