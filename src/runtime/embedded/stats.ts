import { setImmediate as nextTurn } from 'node:timers/promises';
import { Refusal } from '../core/refusal.ts';
import { ReleaseCache } from '../core/releases/release.ts';
import { toIsoTimes } from '../core/run-record.ts';
import type { TimelineEntry } from '../core/runtime.ts';
import { computeStats, type PastRun } from '../observe/stats/compute.ts';
import type { Stats, StatsWindow } from '../observe/stats/types.ts';
import { decodeTimeline, type JournalRow } from '../observe/timeline-encoding.ts';
import { JOURNAL_PAGE_SIZE } from './store/journal.ts';
import type { RunSummaryRow } from './store/runs.ts';
import type { Store } from './store/store.ts';

/** Computes the statistics of a state folder. No read transaction is held open, so its runs can continue meanwhile. */
export async function stateFolderStats(store: Store, window: StatsWindow, signal?: AbortSignal): Promise<Stats> {
  const releases = new ReleaseCache(store.state, () => {});
  async function* runs(): AsyncIterable<PastRun> {
    for (const page of store.runs.within(window)) {
      for (const row of page) yield pastRun(store, row);
      await releases.unload(new Set());
      // A page may be empty, in which case `computeStats` has no run at which to yield.
      await nextTurn();
      signal?.throwIfAborted();
    }
  }
  try {
    return await computeStats({ runs, planOf: (id) => releases.planOf(id) }, window, signal);
  } finally {
    await releases.close();
  }
}

function pastRun(store: Store, row: RunSummaryRow): PastRun {
  const { kind, name, release, status, actor, user, conversation, score } = row;
  const rows = store.journal.read(row.seq, 0, 'without outcomes');
  const first = row.pruned_at === null ? rows.next() : undefined;
  const timeline = !first || first.done ? null : decodeJournal(store, row, first.value, rows);
  return { kind, name, release, status, actor, user, conversation, score, ...toIsoTimes(row), timeline };
}

function* decodeJournal(
  store: Store,
  run: RunSummaryRow,
  first: JournalRow,
  rest: Iterable<JournalRow>,
): Iterable<TimelineEntry> {
  yield* decodeTimeline(first);
  let length = 1;
  for (const row of rest) {
    length++;
    yield* decodeTimeline(row);
  }
  // A journal that is read in several pages can be pruned between two of them.
  if (length >= JOURNAL_PAGE_SIZE && store.runs.get(run.seq).pruned_at !== null) {
    throw new Refusal('conflict', `Run ${run.id} was pruned while it was being counted. Ask again.`);
  }
}
