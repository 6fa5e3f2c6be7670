// Collects the undos of finished steps, and runs them in reverse order when the enclosing work fails (the saga
// pattern).
import type { Value } from '../expr/value.ts';
import type { BlockContext, StepWork } from './context.ts';
import { asFailed, Failed } from './exits.ts';
import { holdLock, type StepLock } from './locks.ts';
import { type Failure, failureLocation } from './outcome.ts';
import type { Coroutine } from './scheduler.ts';
import { CancelScope } from './scheduler.ts';
import type { WriteRecord } from './write-ledger.ts';

export interface RegisteredUndo {
  /** A sequence number within the run, so that concurrent steps are also undone in reverse order of finishing. */
  order: number;
  /** The locks that were held around the step, outermost first. */
  locks: StepLock[];
  /** `outer` is the context that the failure has propagated to. */
  run(outer: BlockContext): Coroutine<void>;
}

/** The undos that were registered and the writes that were made inside one part of a run. */
export class UndoScope {
  readonly undos: RegisteredUndo[] = [];
  readonly writes: WriteRecord[] = [];
}

/**
 * Runs work in a new undo scope. If the work fails, its undos run before the failure propagates. Otherwise they pass to
 * the enclosing scope.
 */
export function* withUndoScope<C extends BlockContext>(context: C, work: StepWork<C>): Coroutine<Value> {
  const undoScope = new UndoScope();
  try {
    return yield* work({ ...context, undoScope });
  } catch (thrown) {
    throw thrown instanceof Failed ? yield* undoAll(context, undoScope.undos.splice(0), thrown) : thrown;
  } finally {
    for (const undo of undoScope.undos) context.undoScope.undos.push(undo);
    for (const write of undoScope.writes) context.undoScope.writes.push(write);
  }
}

function* undoAll(context: BlockContext, undos: RegisteredUndo[], original: Failed): Coroutine<Failed> {
  if (undos.length === 0) return original;
  const failures: Failure[] = [];
  undos.sort((a, b) => a.order - b.order);
  yield* undoWhile({ ...context, cancelScope: new CancelScope(), countsSteps: false }, undos, () => true, failures);
  return failures.length > 0
    ? original.with({ failedUndos: [...(original.failure.failedUndos ?? []), ...failures] })
    : original;
}

/**
 * Pops undos off the list and runs them while `shouldContinue` holds. If a step has released its lock, the lock is
 * acquired again for the step's undo. It is then kept for the following undos that need it too, so that the next holder
 * never sees work that is half undone.
 */
function* undoWhile(
  context: BlockContext,
  undos: RegisteredUndo[],
  shouldContinue: (next: RegisteredUndo) => boolean,
  failures: Failure[],
): Coroutine<Value> {
  const isMissing = (needed: StepLock): boolean => !context.locks.some(({ lock }) => lock === needed);
  for (let undo = undos.at(-1); undo && shouldContinue(undo); undo = undos.at(-1)) {
    const lock = context.machine.isFormat1 ? undefined : undo.locks.find(isMissing);
    try {
      if (!lock) yield* (undos.pop() as RegisteredUndo).run(context);
      else {
        const needsIt = (next: RegisteredUndo): boolean => next.locks.includes(lock);
        yield* holdLock(context, lock, (lockedContext) => undoWhile(lockedContext, undos, needsIt, failures));
      }
    } catch (thrown) {
      const { failure } = asFailed(thrown);
      failures.push(lock ? { ...failure, ...failureLocation(lock.site) } : failure);
      if (lock) undos.pop();
    }
  }
  return undefined;
}
