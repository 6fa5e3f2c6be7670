import type { Value } from '../expr/value.ts';
import { ask, requestOf } from './ask.ts';
import type { Context } from './context.ts';
import { unwrap } from './exits.ts';
import type { Site } from './note.ts';
import type { Task, Waker } from './scheduler.ts';

/** One execution's need of a lock. Its undo needs the lock again. */
export interface Lock {
  name: string;
  site: Site;
  /** Tells a step's own lock from its tool's. */
  purpose: string;
}

export interface HeldLock {
  lock: Lock;
  /** The task that holds it, and the key of the request that was granted. */
  task: Waker;
  key: string;
}

/**
 * Runs work under a lock. The task that holds the lock re-enters it at once. Tasks that it started side by side take
 * turns, on a lock of the host's that is named after the holder, so the host finds their deadlocks as it does others.
 */
export function* holding<C extends Context>(
  context: C,
  lock: Lock,
  work: (holder: C, isReentered: boolean) => Task<Value>,
): Task<Value> {
  const { machine, locks } = context;
  const task = machine.scheduler.waker;
  const around = locks.findLast((held) => held.lock.name === lock.name);
  if (around && (around.task === task || machine.isFormat1)) {
    return yield* work({ ...context, locks: [...locks, { ...around, lock }] }, true);
  }
  const name = around ? `${lock.name} (inside ${around.key} of run ${machine.run.id})` : lock.name;
  const keys = [...new Set(locks.map(({ key }) => key))];
  const request = requestOf(lock, lock.purpose, { kind: 'lock', name, holding: keys });
  unwrap(yield* ask(context, request));
  try {
    return yield* work({ ...context, locks: [...locks, { lock, task, key: request.key }] }, false);
  } finally {
    machine.host.unlock(request);
  }
}
