import type { Value } from '../expr/value.ts';
import { CancelScope } from './cancel-scope.ts';
import type { Context, Work } from './context.ts';
import { asFailed, Failed } from './exits.ts';
import type { Write } from './ledger.ts';
import { holding, type Lock } from './locks.ts';
import { at, type Failure } from './outcome.ts';
import type { Task } from './scheduler.ts';

export interface Undo {
  /** Counts up through the run, so that steps that ran side by side are undone last first too. */
  order: number;
  /** The locks that were held around the step, from the outside in. */
  locks: Lock[];
  /** `around` is where the failure has got to. */
  run(around: Context): Task<void>;
}

/** What has been done inside one region. */
export class Effects {
  readonly undos: Undo[] = [];
  readonly writes: Write[] = [];
}

/** Runs work as a region: if it fails, what it did is undone before the failure goes any further. */
export function* undoing<C extends Context>(context: C, work: Work<C>): Task<Value> {
  const effects = new Effects();
  try {
    return yield* work({ ...context, effects });
  } catch (thrown) {
    throw thrown instanceof Failed ? yield* undoAll(context, effects.undos.splice(0), thrown) : thrown;
  } finally {
    for (const undo of effects.undos) context.effects.undos.push(undo);
    for (const write of effects.writes) context.effects.writes.push(write);
  }
}

function* undoAll(context: Context, undos: Undo[], cause: Failed): Task<Failed> {
  if (undos.length === 0) return cause;
  const failures: Failure[] = [];
  undos.sort((a, b) => a.order - b.order);
  yield* undoWhile({ ...context, zone: new CancelScope(), counted: false }, undos, () => true, failures);
  return failures.length > 0 ? cause.with({ failedUndos: [...(cause.failure.failedUndos ?? []), ...failures] }) : cause;
}

/**
 * Takes undos off the end of the list and runs them. A lock that a step has given back is taken again for its undo, and
 * kept for the undos right after it that need it too, so the next holder never sees work half undone.
 */
function* undoWhile(
  context: Context,
  undos: Undo[],
  goesOn: (next: Undo) => boolean,
  failures: Failure[],
): Task<Value> {
  const isMissing = (needed: Lock): boolean => !context.locks.some(({ lock }) => lock === needed);
  for (let undo = undos.at(-1); undo && goesOn(undo); undo = undos.at(-1)) {
    const lock = context.machine.isFormat1 ? undefined : undo.locks.find(isMissing);
    try {
      if (!lock) yield* (undos.pop() as Undo).run(context);
      else {
        const needsIt = (next: Undo): boolean => next.locks.includes(lock);
        yield* holding(context, lock, (holder) => undoWhile(holder, undos, needsIt, failures));
      }
    } catch (thrown) {
      const { failure } = asFailed(thrown);
      failures.push(lock ? { ...failure, ...at(lock.site) } : failure);
      if (lock) undos.pop();
    }
  }
  return undefined;
}
