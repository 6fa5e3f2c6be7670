import type { Value } from '../../expr/value.ts';
import type { StepContext, StepWork } from '../context.ts';
import { holdLock } from '../locks.ts';
import type { Task } from '../scheduler.ts';
import { withUndoScope } from '../undo-scope.ts';

/** A failure is undone before the lock is given back, so the next holder never sees work half done. */
export function withLock(context: StepContext, purpose: string, name: string, work: StepWork): Task<Value> {
  return holdLock(context, { name, site: context.site, purpose }, (holder, isReentered) =>
    isReentered ? work(holder) : withUndoScope(holder, work),
  );
}
