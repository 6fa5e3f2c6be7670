// The `steps` step, which runs a nested block. It also implements a skill's `rollback` and `ensures`.
import type { Value } from '../../expr/value.ts';
import type { Block, Step } from '../../plan/step.ts';
import { SKILL_ATTEMPT_ID, SKILL_ENSURES_ID, SKILL_STEPS_ID } from '../../plan/step.ts';
import { runBlock, runToResult } from '../block.ts';
import { markCleanedUp, runCleanup } from '../cleanup.ts';
import type { StepContext } from '../context.ts';
import { asFailed, type Failed, Stopped } from '../exits.ts';
import { errorValue } from '../modifiers/recovery.ts';
import type { Coroutine } from '../scheduler.ts';
import { UndoScope, withUndoScope } from '../undo-scope.ts';
import { markUndone } from '../write-ledger.ts';
import { findDefinition } from './call.ts';

const TIMED_OUT = { code: 'timeout', message: 'Timed out.' };

/** Runs a group. The groups that the compiler generates for a skill get special handling: see `SKILL_ATTEMPT_ID`. */
export function runGroup(context: StepContext, block: Block): Coroutine<Value> {
  const { frame, machine, definition } = context;
  switch (context.site.step.id) {
    case SKILL_STEPS_ID:
      return runToResult(context, findDefinition(machine, definition), block);
    case SKILL_ENSURES_ID:
      return runBlock({ ...context, frame: frame.withBindings({ result: frame.step(SKILL_STEPS_ID) }) }, block);
    case SKILL_ATTEMPT_ID:
      return block.finally
        ? withRollback(context, { ...block, finally: undefined }, block.finally)
        : runBlock(context, block);
    default:
      return runBlock(context, block);
  }
}

function* withRollback(outer: StepContext, work: Block, rollback: Step[]): Coroutine<Value> {
  const context = { ...outer, undoScope: new UndoScope() };
  const entry = context.ledger?.enterSkill(context.site, context.frame.name('input'));
  try {
    const result = yield* withUndoScope(context, (scoped) => runBlock(scoped, work));
    if (entry) entry.skillWrites = [...(entry.skillWrites ?? []), ...context.undoScope.writes];
    return result;
  } catch (thrown) {
    const failed = yield* rollBack(context, rollback, asFailed(thrown));
    markUndone(context, context.undoScope.writes);
    // The rollback may also have reversed writes of an earlier attempt that this attempt did not reach.
    markCleanedUp(work, entry?.skillWrites?.filter(({ reusableIn }) => reusableIn) ?? []);
    throw failed;
  } finally {
    for (const undo of context.undoScope.undos) outer.undoScope.undos.push(undo);
    for (const write of context.undoScope.writes) outer.undoScope.writes.push(write);
  }
}

/** Runs a skill's rollback. If it fails, that counts as a failed undo, so nothing is retried afterwards. */
function* rollBack(context: StepContext, steps: Step[], original: Failed): Coroutine<Failed> {
  const hasTimedOut = original instanceof Stopped && context.deadlines.some(({ hasExpired }) => hasExpired);
  const frame = context.frame.withBindings({ error: errorValue(hasTimedOut ? TIMED_OUT : original.failure) });
  try {
    yield* runCleanup({ ...context, frame }, false, (inner) => runBlock(inner, { steps }));
    return original;
  } catch (thrown) {
    return original.with({ failedUndos: [...(original.failure.failedUndos ?? []), asFailed(thrown).failure] });
  } finally {
    // The steps of a rollback are never undone themselves.
    context.undoScope.undos.length = 0;
  }
}
