// The modifiers that guard a step: `lock` against concurrent access, `timeout` against delay and `expect` against a
// wrong result.
import type { Value } from '../../expr/value.ts';
import { showDuration } from '../../plan/duration.ts';
import type { StepContext, StepWork } from '../context.ts';
import { Deadline } from '../deadline.ts';
import { Failed, Stopped } from '../exits.ts';
import { holdLock } from '../locks.ts';
import { createRequest } from '../requests.ts';
import { CancelScope, type Coroutine } from '../scheduler.ts';
import { withUndoScope } from '../undo-scope.ts';

/**
 * Runs work under a lock. A failure is undone before the lock is released, so the next holder never sees half-done
 * work.
 */
export function withLock(context: StepContext, purpose: string, name: string, work: StepWork): Coroutine<Value> {
  return holdLock(context, { name, site: context.site, purpose }, (lockedContext, isReentered) =>
    isReentered ? work(lockedContext) : withUndoScope(lockedContext, work),
  );
}

export function* withTimeout(context: StepContext, duration: number, work: StepWork): Coroutine<Value> {
  const { machine } = context;
  const cancelScope = new CancelScope(context.cancelScope);
  const timer = createRequest(context, 'timeout', { kind: 'timer', due: machine.now + duration, purpose: 'timeout' });
  const deadline = new Deadline(machine, timer, () => cancelScope.stop('now'));
  try {
    return yield* work({ ...context, cancelScope, deadlines: [...context.deadlines, deadline] });
  } catch (thrown) {
    if (!(thrown instanceof Stopped) || context.cancelScope.isStopped || !deadline.hasExpired) throw thrown;
    throw new Failed({ code: 'timeout', message: `Timed out after ${showDuration(duration)}.` }).mergedWith(thrown);
  } finally {
    deadline.clear();
    cancelScope.close();
  }
}

export function checkExpectation({ machine, site }: StepContext, result: Value): Value {
  const { expect, id } = site.step;
  if (expect === undefined) return result;
  return machine.conform(expect, result, 'expect', () => `The result of ${id} is not as expected`);
}
