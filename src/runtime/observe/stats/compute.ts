import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Plan } from '../../../plan/plan.ts';
import type { Run } from '../../core/runtime.ts';
import type { TimelineEntry } from '../../core/timeline.ts';
import { StepLocator } from '../step-locations.ts';
import { RunCounter } from './run-counter.ts';
import { getOrCreate, valuesByKey, WorkflowTotals } from './totals.ts';
import type { Stats, StatsWindow } from './types.ts';

/** In milliseconds: how long the fold keeps the event loop to itself. */
const TIME_SLICE = 2;
const ENTRIES_PER_CLOCK_CHECK = 64;
/** Runs of one release lie close together, so few are in use at a time. */
const MAX_CACHED_LOCATORS = 1_000;

export interface PastRun extends Pick<Run, 'kind' | 'name' | 'release' | 'status' | 'started_at' | 'ended_at'> {
  /** Null if it was pruned. Its inputs and results are not looked at, and may be left out. */
  timeline: Iterable<TimelineEntry> | null;
}

/** What a back end gives, to have statistics. */
export interface StatsSource {
  runs(window: StatsWindow): Iterable<PastRun> | AsyncIterable<PastRun>;
  /** Throws if the release is lost. */
  planOf(release: string): Plan;
}

export async function computeStats(history: StatsSource, window: StatsWindow, signal?: AbortSignal): Promise<Stats> {
  const stats: Stats = {
    window,
    first: null,
    last: null,
    runs: 0,
    left_out: { pruned: 0, unreadable: 0 },
    workflows: [],
  };
  const workflows = new Map<string, WorkflowTotals>();
  const siteSets = new Map<string, StepLocator | null>();
  let pauseAt = performance.now() + TIME_SLICE;
  const pause = async (): Promise<void> => {
    await nextTurn();
    signal?.throwIfAborted();
    pauseAt = performance.now() + TIME_SLICE;
  };

  let entries = 0;
  for await (const run of history.runs(window)) {
    const { timeline, status } = run;
    const key = `${run.name} ${run.kind}`;
    if (siteSets.size > MAX_CACHED_LOCATORS) siteSets.clear();
    const sites = timeline && getOrCreate(siteSets, `${key} ${run.release}`, () => locatorFor(history, run));
    if (sites) {
      const totals = getOrCreate(workflows, key, () => new WorkflowTotals(run));
      const fold = new RunCounter(totals, sites, run);
      for (const entry of timeline) {
        fold.add(entry);
        if (++entries % ENTRIES_PER_CLOCK_CHECK === 0 && performance.now() > pauseAt) await pause();
      }
      fold.end(status, run.ended_at);
      countRun(stats, totals, run);
    } else stats.left_out[timeline ? 'unreadable' : 'pruned']++;
    if (performance.now() > pauseAt) await pause();
  }
  return { ...stats, workflows: valuesByKey(workflows).map((totals) => totals.figures()) };
}

function locatorFor(history: StatsSource, { kind, name, release }: PastRun): StepLocator | null {
  try {
    history.planOf(release);
  } catch {
    return null;
  }
  return new StepLocator({ kind, name }, () => history.planOf(release));
}

function countRun(stats: Stats, totals: WorkflowTotals, { status, started_at: startedAt }: PastRun): void {
  stats.runs++;
  if (stats.first === null || startedAt < stats.first) stats.first = startedAt;
  if (stats.last === null || startedAt > stats.last) stats.last = startedAt;
  totals.statuses[status]++;
  const day = totals.day(startedAt.slice(0, 10));
  day.runs++;
  if (status === 'failed') day.failed++;
}
