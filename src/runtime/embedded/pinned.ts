import { RELEASES_FOLDER } from '../core/releases/install.ts';
import { releasesIn } from './release-cleanup.ts';
import type { Store } from './store/store.ts';

export const MAX_LISTED_RUNS = 20;

/** The unfinished runs of one release. */
export interface PinnedRuns {
  release: string;
  count: number;
  /** The newest of them. */
  runs: { id: string; name: string; status: string }[];
}

export function listPinnedRuns(store: Store): PinnedRuns[] {
  return store.snapshot(() =>
    releasesIn(store.state, RELEASES_FOLDER).flatMap((release) => {
      const { count, newest } = store.runs.unfinishedOn(release, MAX_LISTED_RUNS);
      return count > 0 ? { release, count, runs: newest.map(({ id, name, status }) => ({ id, name, status })) } : [];
    }),
  );
}
