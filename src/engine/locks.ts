import type { Value } from '../expr/value.ts';
import type { BlockContext } from './context.ts';
import { unwrapOutcome } from './exits.ts';
import { createRequest, sendRequest } from './requests.ts';
import type { StepSite } from './run-event.ts';
import type { Task, Waker } from './scheduler.ts';

/** One execution's need of a lock. Its undo needs the lock again. */
export interface StepLock {
  name: string;
  site: StepSite;
  /** Tells a step's own lock from its tool's. */
  purpose: string;
}

export interface HeldLock {
  lock: StepLock;
  /** The task that holds it, and the key of the request that was granted. */
  task: Waker;
  key: string;
  /** The tasks inside it that entered under format 1, which let them in without asking. */
  unqueued: { count: number; onAllLeft: Set<() => void> };
}

/**
 * Runs work under a lock. The task that holds the lock re-enters it at once. Tasks that it started side by side take
 * turns, on a lock of the host's that is named after the holder, so the host finds their deadlocks as it does others.
 */
export function* holdLock<C extends BlockContext>(
  context: C,
  lock: StepLock,
  work: (holder: C, isReentered: boolean) => Task<Value>,
): Task<Value> {
  const { machine, locks } = context;
  const task = machine.scheduler.waker;
  const outer = locks.findLast((held) => held.lock.name === lock.name);
  const inside = (held: HeldLock): C => ({ ...context, locks: [...locks, held] });
  const own = (key: string): HeldLock => ({ lock, task, key, unqueued: { count: 0, onAllLeft: new Set() } });
  if (outer?.task === task) return yield* work(inside({ ...outer, lock }), true);
  if (outer && machine.isFormat1) return yield* enterUnqueued(outer, work(inside(own(outer.key)), true));
  if (outer?.unqueued.count) yield* awaitUnqueued(context, outer);

  const name = outer ? `${lock.name} (inside ${outer.key} of run ${machine.run.id})` : lock.name;
  const keys = [...new Set(locks.map(({ key }) => key))];
  const request = createRequest(lock, lock.purpose, {
    kind: 'lock',
    name,
    holding: keys,
    isCleanup: !context.countsSteps,
  });
  unwrapOutcome(yield* sendRequest(context, request));
  try {
    return yield* work(inside(own(request.key)), false);
  } finally {
    machine.host.unlock(request);
  }
}

function* enterUnqueued({ unqueued }: HeldLock, work: Task<Value>): Task<Value> {
  unqueued.count++;
  try {
    return yield* work;
  } finally {
    if (--unqueued.count === 0) for (const wake of unqueued.onAllLeft) wake();
  }
}

/** The host does not know of those tasks, so the first to come after an upgrade wait for them here. */
function* awaitUnqueued({ machine, cancelScope }: BlockContext, { unqueued }: HeldLock): Task<void> {
  cancelScope.throwIfStopped();
  const { waker } = machine.scheduler;
  const wake = (): void => {
    unqueued.onAllLeft.delete(wake);
    cancelScope.members.delete(member);
    waker.resume();
  };
  const member = { stop: wake };
  unqueued.onAllLeft.add(wake);
  cancelScope.members.add(member);
  yield;
}
