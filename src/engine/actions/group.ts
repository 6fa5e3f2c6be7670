import type { Value } from '../../expr/value.ts';
import { ATTEMPT, ENSURES, WORK } from '../../plan/card.ts';
import type { Block, Step } from '../../plan/step.ts';
import { runBlock } from '../block.ts';
import { cleaningUp, markCleanedUp } from '../cleanup.ts';
import type { StepContext } from '../context.ts';
import { Effects, undoing } from '../effects.ts';
import { asFailed, type Failed, Stopped } from '../exits.ts';
import { markUndone } from '../ledger.ts';
import { errorValue } from '../modifiers/catches.ts';
import { runToResult } from '../routine.ts';
import type { Task } from '../scheduler.ts';
import { findDefinition } from './call.ts';

const TIMED_OUT = { code: 'timeout', message: 'Timed out.' };

/** Runs a group. Those that a skill's card is lowered to each do a little more. */
export function runGroup(context: StepContext, block: Block): Task<Value> {
  const { frame, machine, definition } = context;
  switch (context.site.step.id) {
    case WORK:
      return runToResult(context, findDefinition(machine, definition), block);
    case ENSURES:
      return runBlock({ ...context, frame: frame.naming({ result: frame.step(WORK) }) }, block);
    case ATTEMPT:
      return block.finally
        ? withRollback(context, { ...block, finally: undefined }, block.finally)
        : runBlock(context, block);
    default:
      return runBlock(context, block);
  }
}

function* withRollback(around: StepContext, work: Block, rollback: Step[]): Task<Value> {
  const context = { ...around, effects: new Effects() };
  const entry = context.ledger?.enterSkill(context.site, context.frame.name('input'));
  try {
    const result = yield* undoing(context, (region) => runBlock(region, work));
    if (entry) entry.skillWrites = [...(entry.skillWrites ?? []), ...context.effects.writes];
    return result;
  } catch (thrown) {
    const failed = yield* rollBack(context, rollback, asFailed(thrown));
    markUndone(context, context.effects.writes);
    // The rollback may also have taken back what an earlier attempt made, and this one did not get to.
    markCleanedUp(work, entry?.skillWrites?.filter(({ offeredBy }) => offeredBy) ?? []);
    throw failed;
  } finally {
    for (const undo of context.effects.undos) around.effects.undos.push(undo);
    for (const write of context.effects.writes) around.effects.writes.push(write);
  }
}

/** A rollback that fails counts as a failed undo, so nothing is retried after it. */
function* rollBack(context: StepContext, steps: Step[], cause: Failed): Task<Failed> {
  const isLate = cause instanceof Stopped && context.deadlines.some(({ expired }) => expired);
  const frame = context.frame.naming({ error: errorValue(isLate ? TIMED_OUT : cause.failure) });
  try {
    yield* cleaningUp({ ...context, frame }, false, (inner) => runBlock(inner, { steps }));
    return cause;
  } catch (thrown) {
    return cause.with({ failedUndos: [...(cause.failure.failedUndos ?? []), asFailed(thrown).failure] });
  } finally {
    // What a rollback did is not itself undone.
    context.effects.undos.length = 0;
  }
}
