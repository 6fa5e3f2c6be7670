import type { Value } from '../expr/value.ts';
import type { Block, Step } from '../plan/step.ts';
import { markCleanedUp, runCleanup } from './cleanup.ts';
import { type BlockContext, evaluateExpr } from './context.ts';
import { asFailed, Failed, Returned } from './exits.ts';
import { failedStepOf } from './outcome.ts';
import type { Task } from './scheduler.ts';
import { withUndoScope } from './undo-scope.ts';
import type { WriteRecord } from './write-ledger.ts';

/** The body of a workflow, a skill or a group. */
export function runBlock(context: BlockContext, block: Block): Task<Value> {
  return block.finally ? withFinally(context, block, block.finally) : runBody(context, block);
}

function* runSequence(context: BlockContext, steps: Step[]): Task<Value> {
  let last: Value;
  for (const step of steps) last = yield* context.runStep(context, step);
  return last;
}

function* runBody(context: BlockContext, block: Block): Task<Value> {
  const last = yield* runSequence(context, block.steps);
  // A cancelled run is undone before its `finally`. Further in, finished work counts as done, so its undo is registered.
  if (context.depth === 0) context.zone.throwIfStopped();
  return block.result ? evaluateExpr(context, block.result) : last;
}

function* withFinally(context: BlockContext, block: Block, steps: Step[]): Task<Value> {
  const finallyScopes = context.ledger ? [...context.finallyScopes, { block, stale: undefined }] : [];
  let writes: WriteRecord[] = [];
  const runFinally = (counted: boolean): Task<Value> =>
    runCleanup(context, counted, function* (inner): Task<Value> {
      try {
        return yield* runSequence(inner, steps);
      } finally {
        if (inner.ledger?.current.some(({ mayStand }) => mayStand)) markCleanedUp(block, writes);
      }
    });

  let result: Value;
  try {
    result = yield* withUndoScope({ ...context, finallyScopes }, (region) => {
      writes = region.effects.writes;
      return runBody(region, block);
    });
  } catch (thrown) {
    if (thrown instanceof Failed) throw yield* cleanUpAfterFailure(context, thrown, runFinally(false));
    if (thrown instanceof Returned) yield* runFinally(context.counted);
    throw thrown;
  }
  yield* runFinally(context.counted);
  return result;
}

/** The first failure stays the cause; one in the cleaning up is told with it. */
function* cleanUpAfterFailure({ machine }: BlockContext, cause: Failed, cleanup: Task<Value>): Task<Failed> {
  try {
    yield* cleanup;
    return cause;
  } catch (thrown) {
    const second = asFailed(thrown);
    // Later steps can pass the message on, so it must replay to the letter.
    const place = machine.isFormat1 ? second.failure.step : failedStepOf(second.failure);
    const message = `${cause.failure.message}\nThen ${place} failed too: ${second.failure.message}`;
    return cause.absorbing(second).with({ message });
  }
}
