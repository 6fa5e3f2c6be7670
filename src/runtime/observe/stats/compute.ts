// Computes statistics from the timelines of past runs, on any host.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { addCost } from '../../../engine/agent/spending.ts';
import type { Plan } from '../../../plan/plan.ts';
import { conversationKey, conversationOf } from '../../core/conversations.ts';
import type { RunHeader } from '../../core/run-record.ts';
import type { Run, TimelineEntry } from '../../core/runtime.ts';
import { StepLocator } from '../step-locations.ts';
import { RunCounter } from './run-counter.ts';
import { ConversationTotals, getOrCreate, valuesByKey, WorkflowTotals } from './totals.ts';
import type { Stats, StatsWindow } from './types.ts';

/** How many milliseconds the computation runs before it yields to the event loop. */
const TIME_SLICE = 2;
const ENTRIES_PER_CLOCK_CHECK = 64;
/** The runs of one release are close together in time, so few locators are in use at once. */
const MAX_CACHED_LOCATORS = 1_000;

export interface PastRun
  extends Pick<Run, 'kind' | 'name' | 'release' | 'status' | 'started_at' | 'ended_at'>,
    Pick<RunHeader, 'actor' | 'user' | 'conversation'> {
  /** The score of its user's feedback. */
  score: number | null;
  /** Null if the run was pruned. Inputs and results are not read, so a host may leave them out. */
  timeline: Iterable<TimelineEntry> | null;
}

/** What a host must supply to have statistics. */
export interface StatsSource {
  runs(window: StatsWindow): Iterable<PastRun> | AsyncIterable<PastRun>;
  /** Throws if the release is lost. */
  planOf(release: string): Plan;
}

export async function computeStats(source: StatsSource, window: StatsWindow, signal?: AbortSignal): Promise<Stats> {
  const stats: Stats = {
    window,
    first: null,
    last: null,
    runs: 0,
    left_out: { pruned: 0, unreadable: 0 },
    workflows: [],
  };
  const workflows = new Map<string, WorkflowTotals>();
  // A conversation goes on when a workflow takes over from an agent, so the total is not the sum of the two.
  const conversations = new ConversationTotals();
  const locators = new Map<string, StepLocator | null>();
  let pauseAt = performance.now() + TIME_SLICE;
  const pause = async (): Promise<void> => {
    await nextTurn();
    signal?.throwIfAborted();
    pauseAt = performance.now() + TIME_SLICE;
  };

  let entries = 0;
  for await (const run of source.runs(window)) {
    const { timeline, status } = run;
    const key = `${run.name} ${run.kind}`;
    if (locators.size > MAX_CACHED_LOCATORS) locators.clear();
    const locator = timeline && getOrCreate(locators, `${key} ${run.release}`, () => locatorFor(source, run));
    if (locator) {
      const totals = getOrCreate(workflows, key, () => new WorkflowTotals(run));
      const counter = new RunCounter(totals, locator, run);
      for (const entry of timeline) {
        counter.add(entry);
        if (++entries % ENTRIES_PER_CLOCK_CHECK === 0 && performance.now() > pauseAt) await pause();
      }
      counter.end(status, run.ended_at);
      countRun(stats, totals, run);
      const address = conversationOf(run);
      if (address) for (const each of [conversations, totals.conversations]) each.addMessage(conversationKey(address));
    } else stats.left_out[timeline ? 'unreadable' : 'pruned']++;
    if (performance.now() > pauseAt) await pause();
  }
  for (const { counts } of workflows.values())
    if (counts.cost !== undefined) stats.cost = addCost(stats.cost ?? 0, counts.cost);
  return { ...stats, ...conversations.toStats(), workflows: valuesByKey(workflows).map((totals) => totals.toStats()) };
}

function locatorFor(source: StatsSource, { kind, name, release }: PastRun): StepLocator | null {
  try {
    source.planOf(release);
  } catch {
    return null;
  }
  return new StepLocator({ kind, name }, () => source.planOf(release));
}

function countRun(
  stats: Stats,
  totals: WorkflowTotals,
  { status, release, score, started_at: startedAt }: PastRun,
): void {
  stats.runs++;
  if (stats.first === null || startedAt < stats.first) stats.first = startedAt;
  if (stats.last === null || startedAt > stats.last) stats.last = startedAt;
  totals.statuses[status]++;
  const ofRelease = totals.release(release, startedAt);
  ofRelease.runs++;
  if (status === 'failed') ofRelease.failed++;
  if (score !== null) {
    const { count, mean } = ofRelease.feedback ?? { count: 0, mean: 0 };
    ofRelease.feedback = { count: count + 1, mean: (mean * count + score) / (count + 1) };
  }
  const day = totals.day(startedAt.slice(0, 10));
  day.runs++;
  if (status === 'failed') day.failed++;
}
