// Deadlock detection for named locks. The embedded host, Temporal and the test host each keep their own lock queues,
// and all apply this one rule to them.
import type { Outcome } from '../../engine/outcome.ts';

/** A request for a lock. `holding` has the keys of the lock requests that enclose this one in the same run. */
export interface LockRequest<Id> {
  run: Id;
  name: string;
  key: string;
  holding: string[];
  /** True if the lock is needed for an undo, or for other cleanup after a failure. */
  isCleanup?: boolean;
}

/** A host's lock queues, as deadlock detection needs them. */
export interface LockQueues<C extends LockRequest<unknown>> {
  holderOf(name: string): Pick<C, 'run' | 'key'> | undefined;
  /** Returns the run's requests that have not been granted. */
  queuedBy(run: C['run']): C[];
  /** Removes a request from its queue, and answers it with the failure. */
  refuse(request: C, outcome: Outcome): void;
}

/**
 * Returns the failure for a request that would close a cycle, or undefined if the request may queue. A failed cleanup
 * is not tried again, so when a cleanup would close a cycle, a queued request that is not a cleanup is failed in its
 * place.
 */
export function resolveDeadlock<C extends LockRequest<unknown>>(
  queues: LockQueues<C>,
  request: C,
): Outcome | undefined {
  for (let cycle = findCycle(queues, request); cycle; cycle = findCycle(queues, request)) {
    const position = request.isCleanup ? cycle.findIndex(({ isCleanup }) => !isCleanup) : 0;
    if (position <= 0) return deadlockFailure(cycle);
    queues.refuse(cycle[position] as C, deadlockFailure([...cycle.slice(position), ...cycle.slice(0, position)]));
  }
  return undefined;
}

/**
 * Returns the cycle: the request, followed by each request that blocks the one before it. A queued request blocks the
 * locks that enclose it, because they stay held while it waits.
 */
function findCycle<C extends LockRequest<unknown>>(queues: LockQueues<C>, request: C): C[] | undefined {
  const seen = new Set<string>();
  const from = (waiting: C): C[] | undefined => {
    const holder = !seen.has(waiting.name) && queues.holderOf(waiting.name);
    seen.add(waiting.name);
    if (!holder) return undefined;
    if (holder.run === request.run && request.holding.includes(holder.key)) return [waiting];
    for (const queued of queues.queuedBy(holder.run)) {
      const rest = queued.holding.includes(holder.key) && from(queued);
      if (rest) return [waiting, ...rest];
    }
    return undefined;
  };
  return request.holding.length > 0 ? from(request) : undefined;
}

function deadlockFailure(cycle: LockRequest<unknown>[]): Outcome {
  // Only the first and last names belong to this run. The others may be sensitive in runs whose masking does not apply
  // here.
  const names = cycle.map(({ name }, index) =>
    index === 0 || index === cycle.length - 1 ? JSON.stringify(name) : 'another',
  );
  const chain = names.join(', whose holder waits for ');
  const message = `Deadlock: this step waits for the lock ${chain}, which is held around this step.`;
  return { error: { code: 'deadlock', message } };
}
