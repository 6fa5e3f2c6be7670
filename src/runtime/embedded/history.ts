import type { Deployment } from '../core/releases/deployment.ts';
import { listPinnedRuns, type PinnedRuns } from './pinned.ts';
import type { Store } from './store/store.ts';

export interface DeploymentHistoryEntry extends Deployment {
  active: boolean;
  /** Of its release, whichever deployment they began under. Only the latest deployment of a release counts them. */
  unfinished_runs: number;
}

/** What is and was active, newest first. */
export function releaseHistory(
  store: Store,
  limit: number,
  pinned: PinnedRuns[] = listPinnedRuns(store),
): DeploymentHistoryEntry[] {
  return withRunCounts(store.deployments.history(limit), pinned);
}

export function withRunCounts(history: Deployment[], pinned: PinnedRuns[]): DeploymentHistoryEntry[] {
  const counts = new Map(pinned.map(({ release, count }) => [release, count]));
  return history.map((each, index) => {
    const unfinished = counts.get(each.release) ?? 0;
    counts.delete(each.release);
    return { ...each, active: index === 0, unfinished_runs: unfinished };
  });
}
