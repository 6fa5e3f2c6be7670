import type { ActionOf, Step } from '../../../plan/step.ts';
import { objectOf, type Type } from '../../../types/index.ts';
import { type CheckContext, type CheckResult, type FlowFacts, withFacts } from '../context.ts';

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
