// Acquires and releases named locks through the host, and makes them reentrant.
import type { Value } from '../expr/value.ts';
import type { BlockContext } from './context.ts';
import { unwrapOutcome } from './exits.ts';
import { createRequest, sendRequest } from './requests.ts';
import type { StepSite } from './run-event.ts';
import type { Coroutine, Waker } from './scheduler.ts';

/** The lock that one execution of a step needs. The step's undo needs the same lock again. */
export interface StepLock {
  name: string;
  site: StepSite;
  /** Distinguishes a step's own lock from that of the tool that it calls. */
  purpose: string;
}

export interface HeldLock {
  lock: StepLock;
  /** The task that holds the lock, and the key of the request that was granted. */
  task: Waker;
  key: string;
  /**
   * The nested tasks that entered the lock under journal format 1 (see `Machine.isFormat1`), which let them in without
   * a request to the host.
   */
  unqueued: { count: number; onAllLeft: Set<() => void> };
}

/**
 * Runs work while holding a lock. The task that already holds the lock re-enters it at once. Concurrent tasks that the
 * holder started take turns on a second lock, which is named after the holder. Since the host manages that lock too, it
 * detects their deadlocks like any others.
 */
export function* holdLock<C extends BlockContext>(
  context: C,
  lock: StepLock,
  work: (lockedContext: C, isReentered: boolean) => Coroutine<Value>,
): Coroutine<Value> {
  const { machine, locks } = context;
  const task = machine.scheduler.waker;
  const outer = locks.findLast((held) => held.lock.name === lock.name);
  const contextHolding = (held: HeldLock): C => ({ ...context, locks: [...locks, held] });
  const heldByThisTask = (key: string): HeldLock => ({ lock, task, key, unqueued: { count: 0, onAllLeft: new Set() } });
  if (outer?.task === task) return yield* work(contextHolding({ ...outer, lock }), true);
  if (outer && machine.isFormat1)
    return yield* enterUnqueued(outer, work(contextHolding(heldByThisTask(outer.key)), true));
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
    return yield* work(contextHolding(heldByThisTask(request.key)), false);
  } finally {
    machine.host.unlock(request);
  }
}

function* enterUnqueued({ unqueued }: HeldLock, work: Coroutine<Value>): Coroutine<Value> {
  unqueued.count++;
  try {
    return yield* work;
  } finally {
    if (--unqueued.count === 0) for (const wake of unqueued.onAllLeft) wake();
  }
}

/** The host does not know of tasks that entered under format 1, so after an upgrade new tasks wait for them here. */
function* awaitUnqueued({ machine, cancelScope }: BlockContext, { unqueued }: HeldLock): Coroutine<void> {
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
