import type { Outcome } from '../engine/outcome.ts';

/** A request for a lock. `holding` has the keys of the run's requests that hold a lock around it. */
export interface Claim<Id> {
  run: Id;
  name: string;
  key: string;
  holding: string[];
}

export interface Queues<Id> {
  holderOf(name: string): Pick<Claim<Id>, 'run' | 'key'> | undefined;
  /** The run's requests that have not been granted. */
  queuedBy(run: Id): Claim<Id>[];
}

/** The answer to a request that would close a cycle. A lock stays held while a step inside it waits. */
export function deadlockOf<Id>(queues: Queues<Id>, claim: Claim<Id>): Outcome | undefined {
  const seen = new Set<string>();
  const cycleFrom = (name: string): string[] | undefined => {
    const holder = !seen.has(name) && queues.holderOf(name);
    seen.add(name);
    if (!holder) return undefined;
    if (holder.run === claim.run && claim.holding.includes(holder.key)) return [name];
    for (const queued of queues.queuedBy(holder.run)) {
      const rest = queued.holding.includes(holder.key) && cycleFrom(queued.name);
      if (rest) return [name, ...rest];
    }
    return undefined;
  };
  const cycle = claim.holding.length > 0 && cycleFrom(claim.name);
  if (!cycle) return undefined;
  // Only the first and the last are this run's. The others may be sensitive in runs whose marks do not mask this one.
  const names = cycle.map((name, index) =>
    index === 0 || index === cycle.length - 1 ? JSON.stringify(name) : 'another',
  );
  const chain = names.join(', whose holder waits for ');
  const message = `Deadlock: this step waits for the lock ${chain}, which is held around this step.`;
  return { error: { code: 'deadlock', message } };
}
