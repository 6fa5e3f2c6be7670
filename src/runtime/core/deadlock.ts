import type { Outcome } from '../../engine/outcome.ts';

/** A request for a lock. `holding` has the keys of the run's requests that hold a lock around it. */
export interface LockRequest<Id> {
  run: Id;
  name: string;
  key: string;
  holding: string[];
  /** It is for an undo, or other cleaning up after a failure. */
  isCleanup?: boolean;
}

export interface LockQueues<C extends LockRequest<unknown>> {
  holderOf(name: string): Pick<C, 'run' | 'key'> | undefined;
  /** The run's requests that have not been granted. */
  queuedBy(run: C['run']): C[];
  /** Takes a request out of its queue, and answers it. */
  refuse(claim: C, outcome: Outcome): void;
}

/**
 * The answer to a request that would close a cycle. A cleanup has no second chance, so where one would close a cycle, a
 * waiting request that is not for a cleanup is refused in its place.
 */
export function resolveDeadlock<C extends LockRequest<unknown>>(queues: LockQueues<C>, claim: C): Outcome | undefined {
  for (let cycle = findCycle(queues, claim); cycle; cycle = findCycle(queues, claim)) {
    const place = claim.isCleanup ? cycle.findIndex(({ isCleanup }) => !isCleanup) : 0;
    if (place <= 0) return deadlockFailure(cycle);
    queues.refuse(cycle[place] as C, deadlockFailure([...cycle.slice(place), ...cycle.slice(0, place)]));
  }
  return undefined;
}

/** The request, and then each that holds up the one before it. A lock stays held while a step inside it waits. */
function findCycle<C extends LockRequest<unknown>>(queues: LockQueues<C>, claim: C): C[] | undefined {
  const seen = new Set<string>();
  const from = (waiting: C): C[] | undefined => {
    const holder = !seen.has(waiting.name) && queues.holderOf(waiting.name);
    seen.add(waiting.name);
    if (!holder) return undefined;
    if (holder.run === claim.run && claim.holding.includes(holder.key)) return [waiting];
    for (const queued of queues.queuedBy(holder.run)) {
      const rest = queued.holding.includes(holder.key) && from(queued);
      if (rest) return [waiting, ...rest];
    }
    return undefined;
  };
  return claim.holding.length > 0 ? from(claim) : undefined;
}

function deadlockFailure(cycle: LockRequest<unknown>[]): Outcome {
  // Only the first and the last are this run's. The others may be sensitive in runs whose marks do not mask this one.
  const names = cycle.map(({ name }, index) =>
    index === 0 || index === cycle.length - 1 ? JSON.stringify(name) : 'another',
  );
  const chain = names.join(', whose holder waits for ');
  const message = `Deadlock: this step waits for the lock ${chain}, which is held around this step.`;
  return { error: { code: 'deadlock', message } };
}
