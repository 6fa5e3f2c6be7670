import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Plan } from '../../plan/plan.ts';
import { Sites } from '../observe/sites.ts';
import type { Run } from '../service.ts';
import type { TimelineEntry } from '../timeline.ts';
import type { Stats, StatsWindow } from './figures.ts';
import { RunFold } from './run-fold.ts';
import { entryOf, inOrder, WorkflowTally } from './tally.ts';

/** In milliseconds: how long the fold keeps the event loop to itself. */
const SLICE = 2;
const ENTRIES_BETWEEN_LOOKS = 64;
/** Runs of one release lie close together, so few are in use at a time. */
const MOST_SITE_SETS = 1_000;

export interface PastRun extends Pick<Run, 'kind' | 'name' | 'release' | 'status' | 'started_at' | 'ended_at'> {
  /** Null if it was pruned. Its inputs and results are not looked at, and may be left out. */
  timeline: Iterable<TimelineEntry> | null;
}

/** What a back end gives, to have statistics. */
export interface History {
  runs(window: StatsWindow): Iterable<PastRun> | AsyncIterable<PastRun>;
  /** Throws if the release is lost. */
  planOf(release: string): Plan;
}

export async function statsOf(history: History, window: StatsWindow, signal?: AbortSignal): Promise<Stats> {
  const stats: Stats = {
    window,
    first: null,
    last: null,
    runs: 0,
    left_out: { pruned: 0, unreadable: 0 },
    workflows: [],
  };
  const workflows = new Map<string, WorkflowTally>();
  const siteSets = new Map<string, Sites | null>();
  let pauseAt = performance.now() + SLICE;
  const pause = async (): Promise<void> => {
    await nextTurn();
    signal?.throwIfAborted();
    pauseAt = performance.now() + SLICE;
  };

  let entries = 0;
  for await (const run of history.runs(window)) {
    const { timeline, status } = run;
    const key = `${run.name} ${run.kind}`;
    if (siteSets.size > MOST_SITE_SETS) siteSets.clear();
    const sites = timeline && entryOf(siteSets, `${key} ${run.release}`, () => sitesOf(history, run));
    if (sites) {
      const totals = entryOf(workflows, key, () => new WorkflowTally(run));
      const fold = new RunFold(totals, sites, run);
      for (const entry of timeline) {
        fold.add(entry);
        if (++entries % ENTRIES_BETWEEN_LOOKS === 0 && performance.now() > pauseAt) await pause();
      }
      fold.end(status, run.ended_at);
      count(stats, totals, run);
    } else stats.left_out[timeline ? 'unreadable' : 'pruned']++;
    if (performance.now() > pauseAt) await pause();
  }
  return { ...stats, workflows: inOrder(workflows).map((totals) => totals.figures()) };
}

function sitesOf(history: History, { kind, name, release }: PastRun): Sites | null {
  try {
    history.planOf(release);
  } catch {
    return null;
  }
  return new Sites({ kind, name }, () => history.planOf(release));
}

function count(stats: Stats, totals: WorkflowTally, { status, started_at: startedAt }: PastRun): void {
  stats.runs++;
  if (stats.first === null || startedAt < stats.first) stats.first = startedAt;
  if (stats.last === null || startedAt > stats.last) stats.last = startedAt;
  totals.statuses[status]++;
  const day = totals.day(startedAt.slice(0, 10));
  day.runs++;
  if (status === 'failed') day.failed++;
}
