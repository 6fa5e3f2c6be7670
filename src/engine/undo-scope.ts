import type { Value } from '../expr/value.ts';
import type { BlockContext, StepWork } from './context.ts';
import { asFailed, Failed } from './exits.ts';
import { holdLock, type StepLock } from './locks.ts';
import { type Failure, failureLocation } from './outcome.ts';
import type { Task } from './scheduler.ts';
import { CancelScope } from './scheduler.ts';
import type { WriteRecord } from './write-ledger.ts';

export interface RegisteredUndo {
  /** Counts up through the run, so that steps that ran side by side are undone last first too. */
  order: number;
  /** The locks that were held around the step, from the outside in. */
  locks: StepLock[];
  /** `around` is where the failure has got to. */
  run(outer: BlockContext): Task<void>;
}

/** What has been done inside one region. */
export class UndoScope {
  readonly undos: RegisteredUndo[] = [];
  readonly writes: WriteRecord[] = [];
}

/** Runs work as a region: if it fails, what it did is undone before the failure goes any further. */
export function* withUndoScope<C extends BlockContext>(context: C, work: StepWork<C>): Task<Value> {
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

function* undoAll(context: BlockContext, undos: RegisteredUndo[], cause: Failed): Task<Failed> {
  if (undos.length === 0) return cause;
  const failures: Failure[] = [];
  undos.sort((a, b) => a.order - b.order);
  yield* undoWhile({ ...context, cancelScope: new CancelScope(), countsSteps: false }, undos, () => true, failures);
  return failures.length > 0 ? cause.with({ failedUndos: [...(cause.failure.failedUndos ?? []), ...failures] }) : cause;
}

/**
 * Takes undos off the end of the list and runs them. A lock that a step has given back is taken again for its undo, and
 * kept for the undos right after it that need it too, so the next holder never sees work half undone.
 */
function* undoWhile(
  context: BlockContext,
  undos: RegisteredUndo[],
  shouldContinue: (next: RegisteredUndo) => boolean,
  failures: Failure[],
): Task<Value> {
  const isMissing = (needed: StepLock): boolean => !context.locks.some(({ lock }) => lock === needed);
  for (let undo = undos.at(-1); undo && shouldContinue(undo); undo = undos.at(-1)) {
    const lock = context.machine.isFormat1 ? undefined : undo.locks.find(isMissing);
    try {
      if (!lock) yield* (undos.pop() as RegisteredUndo).run(context);
      else {
        const needsIt = (next: RegisteredUndo): boolean => next.locks.includes(lock);
        yield* holdLock(context, lock, (holder) => undoWhile(holder, undos, needsIt, failures));
      }
    } catch (thrown) {
      const { failure } = asFailed(thrown);
      failures.push(lock ? { ...failure, ...failureLocation(lock.site) } : failure);
      if (lock) undos.pop();
    }
  }
  return undefined;
}
