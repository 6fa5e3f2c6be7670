import type { Json, Value } from '../../expr/value.ts';
import type { ForEach } from '../../plan/step.ts';
import { joinBranches } from '../branch-state.ts';
import { attributeFailure, evaluateExpr, iterationContext, type StepContext, type StepWork } from '../context.ts';
import { fail } from '../exits.ts';
import type { Task } from '../scheduler.ts';
import { TaskGroup } from '../task-group.ts';

export function* forEachItem(context: StepContext, { items, as, concurrency }: ForEach, work: StepWork): Task<Value> {
  const list = evaluateExpr(context, items);
  if (!Array.isArray(list)) fail('expression', 'for_each needs a list.');
  const results: Json[] = list.map(() => null);
  const start = context.branch.preceding;
  const ends = list.map(() => start);
  // The lanes share one iterator, so each item is taken once.
  const remaining = list.entries();

  function* lane(around: StepContext): Task<Value> {
    for (const [index, item] of remaining) {
      around.zone.throwIfStopped();
      const one = iterationContext(around, `[${index}]`, around.frame.nested({ index, [as]: item }));
      one.branch = { preceding: start };
      try {
        results[index] = (yield* work(one)) ?? null;
        ends[index] = one.branch.preceding;
      } catch (thrown) {
        throw attributeFailure(one, thrown);
      }
    }
    return undefined;
  }

  if (concurrency === 1) {
    yield* lane(context);
  } else {
    const team = new TaskGroup(context);
    for (let lanes = Math.min(concurrency, list.length); lanes > 0; lanes--) team.start(lane);
    yield* team.join();
  }
  // An approval of some items does not cover what follows them all.
  const isApproved = start.isApproved || (ends.length > 0 && ends.every((end) => end.isApproved));
  context.branch.preceding = { ...joinBranches(start, ends), isApproved };
  return results;
}
