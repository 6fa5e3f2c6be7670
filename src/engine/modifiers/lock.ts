import type { Value } from '../../expr/value.ts';
import type { StepContext, Work } from '../context.ts';
import { undoing } from '../effects.ts';
import { holding } from '../locks.ts';
import type { Task } from '../scheduler.ts';

/** A failure is undone before the lock is given back, so the next holder never sees work half done. */
export function withLock(context: StepContext, purpose: string, name: string, work: Work): Task<Value> {
  return holding(context, { name, site: context.site, purpose }, (holder, isReentered) =>
    isReentered ? work(holder) : undoing(holder, work),
  );
}
