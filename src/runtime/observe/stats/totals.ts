// The running totals of one workflow's statistics. Apart from a hash for each conversation, their size depends on the
// plan and not on the number of runs.

import type { Ref } from '../../../plan/reference.ts';
import { CHAT_TURN_ID, kindOfStep, SKILL_ATTEMPT_ID, SKILL_ENSURES_ID, SKILL_STEPS_ID } from '../../../plan/step.ts';
import { RUN_STATUSES } from '../../core/runtime.ts';
import { calledName, type StepLocation } from '../step-locations.ts';
import type {
  ArmStats,
  ConversationCounts,
  DurationStats,
  EventCounts,
  PolicyStats,
  ReleaseStats,
  StepStats,
  WorkflowStats,
} from './types.ts';

/** The number of error codes for a step is capped, because a handler may throw a new code each time. */
const MAX_ERROR_CODES = 20;
const OTHER_CODES = '(other)';
/** The generated steps around a skill's body and a chat's. Users did not write them, so they are not listed. */
const GENERATED_STEP_IDS = new Set([SKILL_ATTEMPT_ID, SKILL_STEPS_ID, SKILL_ENSURES_ID, CHAT_TURN_ID]);

export type ArmTotals = Omit<ArmStats, 'time'> & { time: Histogram };

const zeroCounts = (): EventCounts => ({
  retries: 0,
  fallbacks: 0,
  rollbacks: 0,
  undos: 0,
  reopened: 0,
  turns: 0,
  tokens: { input: 0, output: 0 },
});

export function getOrCreate<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as Value;
}

export class StepTotals {
  readonly location: StepLocation;
  readonly counts = zeroCounts();
  readonly outcomes = { attempts: 0, completed: 0, failed: 0, stopped: 0, skipped: 0 };
  readonly time = new Histogram();
  readonly timeWithoutPeople = new Histogram();
  readonly people = new Histogram();
  readonly releases = new Set<string>();
  readonly arms = new Map<string, ArmTotals>();
  readonly #codes = new Map<string, number>();

  constructor(location: StepLocation) {
    this.location = location;
  }

  fail(code: string): void {
    const key = this.#codes.has(code) || this.#codes.size < MAX_ERROR_CODES ? code : OTHER_CODES;
    this.#codes.set(key, (this.#codes.get(key) ?? 0) + 1);
    this.outcomes.failed++;
  }

  arm(arm: string): ArmTotals {
    const none = { runs: 0, failed_runs: 0, taken: 0, failed: 0 };
    return getOrCreate(this.arms, arm, () => ({
      arm,
      ...none,
      time: new Histogram(),
      tokens: { input: 0, output: 0 },
    }));
  }

  toStats(): StepStats {
    const { address, step } = this.location;
    return {
      step: address,
      kind: kindOfStep(step),
      target: calledName(step) ?? null,
      releases: [...this.releases].sort(),
      ...this.outcomes,
      ...this.counts,
      errors: [...this.#codes].map(([code, count]) => ({ code, count })).sort((a, b) => b.count - a.count),
      time: this.time.summary(),
      time_without_people: this.timeWithoutPeople.summary(),
      people: this.people.summary(),
    };
  }
}

export class ConversationTotals {
  readonly #keys = new Set<string>();
  #messages = 0;

  addMessage(conversationKey: string): void {
    this.#keys.add(conversationKey);
    this.#messages++;
  }

  toStats(): ConversationCounts {
    return this.#messages > 0 ? { conversations: this.#keys.size, messages: this.#messages } : {};
  }
}

export class WorkflowTotals {
  readonly conversations = new ConversationTotals();
  readonly counts = zeroCounts();
  readonly statuses = Object.fromEntries(RUN_STATUSES.map((status) => [status, 0])) as WorkflowStats['statuses'];
  readonly time = {
    elapsed: new Histogram(),
    working: new Histogram(),
    people: new Histogram(),
    other: new Histogram(),
  };
  readonly #target: Ref;
  readonly #days = new Map<string, WorkflowStats['days'][number]>();
  readonly #releases = new Map<string, { first: string; totals: ReleaseStats }>();
  readonly #policies = new Map<string, PolicyStats>();
  readonly #steps = new Map<string, StepTotals>();
  readonly #byLocation = new WeakMap<StepLocation, StepTotals>();

  constructor({ kind, name }: Ref) {
    this.#target = { kind, name };
  }

  /**
   * Returns a step's totals. A step with the same address that does something else in another release is counted apart.
   */
  step(location: StepLocation): StepTotals {
    const known = this.#byLocation.get(location);
    if (known) return known;
    const key = `${location.address} ${kindOfStep(location.step)} ${calledName(location.step)}`;
    const totals = getOrCreate(this.#steps, key, () => new StepTotals(location));
    this.#byLocation.set(location, totals);
    return totals;
  }

  /** Counts an event. An event in a skill's generated steps is counted at the step that calls the skill. */
  count(location: StepLocation | undefined, what: Exclude<keyof EventCounts, 'tokens' | 'cost'>): void {
    if (location && GENERATED_STEP_IDS.has(location.step.id)) this.count(location.parent, what);
    else {
      this.counts[what]++;
      if (location) this.step(location).counts[what]++;
    }
  }

  day(day: string): WorkflowStats['days'][number] {
    return getOrCreate(this.#days, day, () => ({ day, runs: 0, failed: 0 }));
  }

  /** Hosts give runs in different orders, so each release keeps the start of its first run to be sorted by. */
  release(release: string, startedAt: string): ReleaseStats {
    const known = getOrCreate(this.#releases, release, () => ({
      first: startedAt,
      totals: { release, runs: 0, failed: 0 },
    }));
    if (startedAt < known.first) known.first = startedAt;
    return known.totals;
  }

  policy(policy: string | null, tool: string): PolicyStats {
    return getOrCreate(this.#policies, `${tool} ${policy ?? ''}`, () => ({
      policy,
      tool,
      allow: 0,
      approve: 0,
      deny: 0,
    }));
  }

  toStats(): WorkflowStats {
    const stepTotals = [...this.#steps.values()]
      .filter(({ location }) => !GENERATED_STEP_IDS.has(location.step.id))
      .sort(bySourceOrder);
    const steps = stepTotals.map((totals) => totals.toStats());
    const { elapsed, working, people, other } = this.time;
    return {
      ...this.#target,
      runs: Object.values(this.statuses).reduce((sum, count) => sum + count),
      statuses: this.statuses,
      ...this.conversations.toStats(),
      ...this.counts,
      time: {
        elapsed: elapsed.summary(),
        working: working.summary(),
        people: people.summary(),
        other: other.summary(),
      },
      days: valuesByKey(this.#days),
      releases: [...this.#releases.values()]
        .sort((a, b) => Date.parse(a.first) - Date.parse(b.first))
        .map(({ totals }) => totals),
      steps,
      checks_never_failed: steps
        .filter(({ kind, completed, failed }) => kind === 'check' && completed > 0 && failed === 0)
        .map(({ step, completed }) => ({ step, passed: completed })),
      splits: stepTotals
        .filter(({ arms }) => arms.size > 0)
        .map(({ location, arms }) => ({
          step: location.address,
          arms: Array.from(arms.values(), (arm) => ({ ...arm, time: arm.time.summary() })),
        })),
      policies: valuesByKey(this.#policies),
    };
  }
}

export function valuesByKey<Value>(map: Map<string, Value>): Value[] {
  return [...map.keys()].sort().map((key) => map.get(key) as Value);
}

function bySourceOrder({ location: { order: one } }: StepTotals, { location: { order: other } }: StepTotals): number {
  const at = one.findIndex((index, depth) => index !== other[depth]);
  return at < 0 ? one.length - other.length : (one[at] as number) - (other[at] ?? -1);
}

/** A histogram of durations, rounded to three digits. It needs at most 900 buckets for each power of ten. */
export class Histogram {
  readonly #buckets = new Map<number, number>();
  #count = 0;
  #total = 0;

  add(duration: number): void {
    // A duration is negative if the clock was set back.
    const milliseconds = Math.max(0, duration);
    const unit = milliseconds < 1_000 ? 1 : 10 ** (Math.floor(Math.log10(milliseconds)) - 2);
    const bucket = Math.round(milliseconds / unit) * unit;
    this.#buckets.set(bucket, (this.#buckets.get(bucket) ?? 0) + 1);
    this.#count++;
    this.#total += milliseconds;
  }

  summary(): DurationStats {
    const buckets = [...this.#buckets].sort(([a], [b]) => a - b);
    const percentile = (percent: number): number | null => {
      let seen = 0;
      for (const [bucket, count] of buckets) {
        seen += count;
        if (seen * 100 >= percent * this.#count) return bucket;
      }
      return null;
    };
    return { count: this.#count, total: this.#total, median: percentile(50), p95: percentile(95) };
  }
}
