import type { Expr } from '../../../expr/tree.ts';
import type { ActionOf, Step } from '../../../plan/step.ts';
import { ABSENT, objectOf, type Type, unionOf } from '../../../types/index.ts';
import { type CheckContext, type CheckResult, type FlowFacts, withFacts } from '../context.ts';
import type { StepGuard } from '../control-flow/step-tree.ts';
import { checkValue } from '../step-expressions.ts';

/** An arm knows that the conditions before it failed. */
export function checkSwitch(around: CheckContext, { steps }: ActionOf<'switch'>): CheckResult {
  let context = around;
  let failed: StepGuard | undefined;
  let isCovered = false;
  const types: Type[] = [];
  const ways: { from: FlowFacts; after: FlowFacts }[] = [];
  for (const arm of steps) {
    const { taken, skipped, ...whole } = context.checkStep(context, arm);
    const node = context.unit.outline.of(arm);
    node.guard = { conditions: node.guard?.conditions ?? [], earlier: failed };
    if (arm.disabled || isCovered) continue;
    const { type, after } = taken ?? whole;
    if (after) ways.push({ from: context, after });
    types.push(type);
    isCovered = !arm.if;
    if (arm.if)
      failed = { conditions: context.unit.conditions.partsOf(arm.if, false, context.binders), earlier: failed };
    if (skipped) context = withFacts(context, skipped);
    isCovered ||= arm.if !== undefined && isExhausted({ ...context, spot: { node, slot: 'start' } }, arm.if);
  }
  if (!isCovered) {
    types.push(ABSENT);
    ways.push({ from: context, after: context });
  }
  // Arms that always return or fail leave their conditions false for what follows.
  return { type: unionOf(types), after: ways.length > 1 ? ways[0]?.from : ways[0]?.after };
}

/** Whether the failed comparisons have left no value for what they compare, as when each of an enum has its arm. */
function isExhausted(context: CheckContext, test: Expr): boolean {
  if (test.t === 'logical') return test.op === '||' && isExhausted(context, test.right);
  if (test.t === 'unary' && test.op === '!') return isExhausted(context, test.value);
  const subjects = test.t === 'binary' ? [test.left, test.right] : [test];
  const quiet = { ...context, report: (): void => undefined };
  return subjects.some((subject) => checkValue(quiet, subject).type.kind === 'never');
}

export function checkSplit(context: CheckContext, { steps, by }: ActionOf<'split'>): CheckResult {
  if (by) checkValue(context, by);
  // An arm with no weight counts too, so that moving weights never changes a type.
  const outcomes = steps.map((arm) => context.checkStep(context, arm)).filter((_, at) => !steps[at]?.disabled);
  if (outcomes.length === 0) return { type: ABSENT, after: context };
  return {
    type: unionOf(outcomes.map(({ type }) => type)),
    after: outcomes.some(({ after }) => after) ? context : undefined,
  };
}

/** A step knows what those that it waits for have proven, and what follows knows it of all. */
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

/** Steps that wait for each other, which is already reported, come last. */
function inDependencyOrder(steps: Step[]): Set<Step> {
  const awaited = new Map(steps.map((step) => [step, step.after?.length ?? 0]));
  const followers = new Map(steps.map(({ id }): [string, Step[]] => [id, []]));
  for (const step of steps) for (const id of step.after ?? []) followers.get(id)?.push(step);
  const order = new Set(steps.filter((step) => awaited.get(step) === 0));
  // A set's iterator also yields what is added meanwhile.
  for (const { id } of order) {
    for (const follower of followers.get(id) ?? []) {
      awaited.set(follower, (awaited.get(follower) ?? 0) - 1);
      if (awaited.get(follower) === 0) order.add(follower);
    }
  }
  return new Set([...order, ...steps]);
}
