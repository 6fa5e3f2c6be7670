// The running totals of one workflow. They grow with its plan, and not with its runs.

import type { Ref } from '../../../plan/reference.ts';
import { kindOfStep, SKILL_ATTEMPT_ID, SKILL_ENSURES_ID, SKILL_STEPS_ID } from '../../../plan/step.ts';
import { RUN_STATUSES } from '../../core/runtime.ts';
import { calledName, type StepLocation } from '../step-locations.ts';
import type { ArmStats, DurationStats, EventCounts, PolicyStats, StepStats, WorkflowStats } from './types.ts';

/** A handler may throw a new code each time. */
const MAX_ERROR_CODES = 20;
const OTHER_CODES = '(other)';
const CARD_STEP_IDS = new Set([SKILL_ATTEMPT_ID, SKILL_STEPS_ID, SKILL_ENSURES_ID]);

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
  readonly site: StepLocation;
  readonly counts = zeroCounts();
  readonly outcomes = { attempts: 0, completed: 0, failed: 0, stopped: 0, skipped: 0 };
  readonly time = new Histogram();
  readonly timeWithoutPeople = new Histogram();
  readonly people = new Histogram();
  readonly releases = new Set<string>();
  readonly arms = new Map<string, ArmTotals>();
  readonly #codes = new Map<string, number>();

  constructor(site: StepLocation) {
    this.site = site;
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

  figures(): StepStats {
    const { address, step } = this.site;
    return {
      step: address,
      kind: kindOfStep(step),
      target: calledName(step) ?? null,
      releases: [...this.releases].sort(),
      ...this.outcomes,
      ...this.counts,
      errors: [...this.#codes].map(([code, count]) => ({ code, count })).sort((a, b) => b.count - a.count),
      time: this.time.spread(),
      time_without_people: this.timeWithoutPeople.spread(),
      people: this.people.spread(),
    };
  }
}

export class WorkflowTotals {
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
  readonly #policies = new Map<string, PolicyStats>();
  readonly #steps = new Map<string, StepTotals>();
  readonly #bySite = new WeakMap<StepLocation, StepTotals>();

  constructor({ kind, name }: Ref) {
    this.#target = { kind, name };
  }

  /** A step that does something else in another release has figures of its own. */
  step(site: StepLocation): StepTotals {
    const known = this.#bySite.get(site);
    if (known) return known;
    const key = `${site.address} ${kindOfStep(site.step)} ${calledName(site.step)}`;
    const tally = getOrCreate(this.#steps, key, () => new StepTotals(site));
    this.#bySite.set(site, tally);
    return tally;
  }

  /** What a skill's card does is counted at the step that calls the skill. */
  count(site: StepLocation | undefined, what: Exclude<keyof EventCounts, 'tokens'>): void {
    if (site && CARD_STEP_IDS.has(site.step.id)) this.count(site.parent, what);
    else {
      this.counts[what]++;
      if (site) this.step(site).counts[what]++;
    }
  }

  day(day: string): WorkflowStats['days'][number] {
    return getOrCreate(this.#days, day, () => ({ day, runs: 0, failed: 0 }));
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

  figures(): WorkflowStats {
    const tallies = [...this.#steps.values()]
      .filter(({ site }) => !CARD_STEP_IDS.has(site.step.id))
      .sort(bySourceOrder);
    const steps = tallies.map((tally) => tally.figures());
    const { elapsed, working, people, other } = this.time;
    return {
      ...this.#target,
      runs: Object.values(this.statuses).reduce((sum, count) => sum + count),
      statuses: this.statuses,
      ...this.counts,
      time: { elapsed: elapsed.spread(), working: working.spread(), people: people.spread(), other: other.spread() },
      days: valuesByKey(this.#days),
      steps,
      checks_never_failed: steps
        .filter(({ kind, completed, failed }) => kind === 'check' && completed > 0 && failed === 0)
        .map(({ step, completed }) => ({ step, passed: completed })),
      splits: tallies
        .filter(({ arms }) => arms.size > 0)
        .map(({ site, arms }) => ({
          step: site.address,
          arms: Array.from(arms.values(), (arm) => ({ ...arm, time: arm.time.spread() })),
        })),
      policies: valuesByKey(this.#policies),
    };
  }
}

export function valuesByKey<Value>(map: Map<string, Value>): Value[] {
  return [...map.keys()].sort().map((key) => map.get(key) as Value);
}

function bySourceOrder({ site: { order: one } }: StepTotals, { site: { order: other } }: StepTotals): number {
  const at = one.findIndex((index, depth) => index !== other[depth]);
  return at < 0 ? one.length - other.length : (one[at] as number) - (other[at] ?? -1);
}

/** Durations, rounded to three digits. However many there are, they fill at most 900 buckets for each power of ten. */
export class Histogram {
  readonly #buckets = new Map<number, number>();
  #count = 0;
  #total = 0;

  add(duration: number): void {
    // The clock may have been put back meanwhile.
    const milliseconds = Math.max(0, duration);
    const unit = milliseconds < 1_000 ? 1 : 10 ** (Math.floor(Math.log10(milliseconds)) - 2);
    const bucket = Math.round(milliseconds / unit) * unit;
    this.#buckets.set(bucket, (this.#buckets.get(bucket) ?? 0) + 1);
    this.#count++;
    this.#total += milliseconds;
  }

  spread(): DurationStats {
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
