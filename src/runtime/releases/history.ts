import type { Deployment } from '../deployment.ts';
import type { Store } from '../store/store.ts';
import { type Pinned, pinnedRuns } from './pinned.ts';

export interface HistoryEntry extends Deployment {
  active: boolean;
  /** Of its release, whichever deployment they began under. Only the latest deployment of a release counts them. */
  unfinished_runs: number;
}

/** What is and was active, newest first. */
export function releaseHistory(store: Store, limit: number, pinned: Pinned[] = pinnedRuns(store)): HistoryEntry[] {
  return historyEntries(store.deployments.history(limit), pinned);
}

export function historyEntries(history: Deployment[], pinned: Pinned[]): HistoryEntry[] {
  const counts = new Map(pinned.map(({ release, count }) => [release, count]));
  return history.map((each, index) => {
    const unfinished = counts.get(each.release) ?? 0;
    counts.delete(each.release);
    return { ...each, active: index === 0, unfinished_runs: unfinished };
  });
}
