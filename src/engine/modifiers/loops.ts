// The modifiers that run a step several times: `for_each` and `repeat`.
import type { Json, Value } from '../../expr/value.ts';
import type { ForEach, Repeat } from '../../plan/step.ts';
import { joinBranches, withApprovalsOf } from '../branch-state.ts';
import {
  attributeFailure,
  evaluateCondition,
  evaluateExpr,
  iterationContext,
  type StepContext,
  type StepWork,
} from '../context.ts';
import { fail } from '../exits.ts';
import type { Coroutine } from '../scheduler.ts';
import { TaskGroup } from '../task-group.ts';

export function* forEachItem(
  context: StepContext,
  { items, as, concurrency }: ForEach,
  work: StepWork,
): Coroutine<Value> {
  const list = evaluateExpr(context, items);
  if (!Array.isArray(list)) fail('expression', 'for_each needs a list.');
  const results: Json[] = list.map(() => null);
  const start = context.branch.state;
  const ends = list.map(() => start);
  // The workers share one iterator, so each item is taken once.
  const remaining = list.entries();

  function* worker(outer: StepContext): Coroutine<Value> {
    for (const [index, item] of remaining) {
      outer.cancelScope.throwIfStopped();
      const itemContext = iterationContext(outer, `[${index}]`, outer.frame.nested({ index, [as]: item }));
      itemContext.branch = { state: start };
      try {
        results[index] = (yield* work(itemContext)) ?? null;
        ends[index] = itemContext.branch.state;
      } catch (thrown) {
        throw attributeFailure(itemContext, thrown);
      }
    }
    return undefined;
  }

  if (concurrency === 1) {
    yield* worker(context);
  } else {
    const group = new TaskGroup(context);
    for (let workers = Math.min(concurrency, list.length); workers > 0; workers--) group.start(worker);
    yield* group.join();
  }
  // The steps after the loop count as approved only if every item had an approval.
  const isApproved = start.isApproved || (ends.length > 0 && ends.every((end) => end.isApproved));
  context.branch.state = { ...joinBranches(start, ends), isApproved };
  return results;
}

/** The result of the latest round, which the step's fallback reads as `previous`. */
export type RepeatState = { previous?: Value };

export function* withRepeat(
  context: StepContext,
  { max, until, from }: Repeat,
  rounds: RepeatState,
  work: StepWork,
): Coroutine<Value> {
  // The key is set first, so that it hides the `previous` of an enclosing state even if `from` fails.
  rounds.previous = undefined;
  if (from) rounds.previous = evaluateExpr(context, from);
  const { state } = context.branch;
  for (let index = 0; index < max; index++) {
    context.branch.state = withApprovalsOf(state, context.branch.state);
    const round = iterationContext(context, `#${index}`, context.frame.nested({ index, previous: rounds.previous }));
    const result = yield* work(round);
    round.frame.setResult(context.site.step.id, result);
    rounds.previous = result;
    if (until && evaluateCondition(round, until)) return result;
  }
  return until ? fail('limit', `The condition still did not hold after ${max} rounds.`) : rounds.previous;
}
