import type { TokenUsage } from '../../../engine/agent/messages.ts';
import { kindOfStep } from '../../../plan/step.ts';
import { hasEnded, type Run, type RunStatus } from '../../core/runtime.ts';
import type { TimelineEntry } from '../../core/timeline.ts';
import { enclosingAttempt, iterationSuffix, type StepLocation, type StepLocator } from '../step-locations.ts';
import type { ArmTotals, StepTotals, WorkflowTotals } from './totals.ts';

interface Attempt {
  tally: StepTotals;
  around: Attempt | undefined;
  startedAt: number;
  /** Whether it calls a tool or a model itself. */
  works: boolean;
  /** How many attempts inside it, and people, it is waiting for. */
  awaited: number;
  askedAt: number | undefined;
  time: TimeSplit;
  /** The time of its own waits for a person, which are in its tally already. */
  asked: number;
  arm: ArmTotals | undefined;
  rolledBack: boolean;
}

/** Adds one run's timeline to the totals of its workflow. It holds only the attempts that are open. */
export class RunCounter {
  readonly #totals: WorkflowTotals;
  readonly #sites: StepLocator;
  readonly #release: string;
  readonly #open = new Map<string, Attempt>();
  readonly #arms = new Set<ArmTotals>();
  readonly #time: TimeSplit;
  #at: string;
  #now: number;

  constructor(
    totals: WorkflowTotals,
    sites: StepLocator,
    { release, started_at: startedAt }: Pick<Run, 'release' | 'started_at'>,
  ) {
    this.#release = release;
    this.#totals = totals;
    this.#sites = sites;
    this.#at = startedAt;
    this.#now = Date.parse(startedAt);
    this.#time = new TimeSplit(this.#now);
  }

  add(entry: TimelineEntry): void {
    if (entry.at !== this.#at) [this.#at, this.#now] = [entry.at, Date.parse(entry.at)];
    if (entry.step === '') return;
    const totals = this.#totals;
    const site = this.#sites.at(entry.step);
    const attempt = this.#open.get(entry.path);
    if (entry.type === 'started') this.#start(site, entry.path, entry.attempt);
    else if (entry.type === 'skipped') this.#reach(site).outcomes.skipped++;
    else if (entry.type === 'faulted') this.#reach(site).fail(entry.error.code);
    else if (entry.type === 'retrying') totals.count(site, 'retries');
    else if (entry.type === 'recovering') totals.count(site, 'fallbacks');
    else if (entry.type === 'ruled') totals.policy(entry.policy, entry.tool)[entry.decision]++;
    else if (entry.type === 'moved' && entry.visit > 1) totals.count(this.#sites.beside(site, entry.to), 'reopened');
    else if (attempt) this.#addTo(attempt, site, entry);
  }

  end(status: RunStatus, endedAt: string | null): void {
    if (status === 'failed') for (const arm of this.#arms) arm.failed_runs++;
    if (!hasEnded(status) || endedAt === null) return;
    this.#time.advance(Date.parse(endedAt));
    const { working, people, other } = this.#time.spent;
    const { time } = this.#totals;
    time.elapsed.add(working + people + other);
    time.working.add(working);
    time.people.add(people);
    time.other.add(other);
  }

  /** What goes on in an attempt also goes on in each attempt around it, and in the run. */
  #change(attempt: Attempt, what: 'working' | 'people', by: number): void {
    for (let each: Attempt | undefined = attempt; each; each = each.around) each.time.change(this.#now, what, by);
    this.#time.change(this.#now, what, by);
  }

  #reach(site: StepLocation): StepTotals {
    const tally = this.#totals.step(site);
    tally.releases.add(this.#release);
    return tally;
  }

  #start(site: StepLocation, path: string, number: number): void {
    const tally = this.#reach(site);
    const around = enclosingAttempt(this.#open, site, path);
    const works = site.step.action.kind === 'agent' || kindOfStep(site.step) === 'tool';
    const fresh = { awaited: 0, asked: 0, askedAt: undefined, arm: undefined, rolledBack: false };
    const attempt = { tally, around, startedAt: this.#now, time: new TimeSplit(this.#now), works, ...fresh };
    this.#open.set(path, attempt);
    tally.outcomes.attempts++;
    if (works) this.#change(attempt, 'working', 1);
    if (around) this.#await(around, 1);
    // An undo that is retried, or that loops, is still one undo.
    if (site.role === 'undo' && number === 1 && !/[1-9]/.test(iterationSuffix(path)))
      this.#totals.count(site.parent, 'undos');
    if (site.role === 'rollback' && around && !around.rolledBack) {
      around.rolledBack = true;
      this.#totals.count(site.parent, 'rollbacks');
    }
  }

  #addTo(attempt: Attempt, site: StepLocation, entry: TimelineEntry): void {
    switch (entry.type) {
      case 'chose':
        if (entry.arm !== null) this.#choose(attempt, site, entry.arm);
        break;
      case 'replied':
        this.#totals.count(site, 'turns');
        this.#spend(attempt, entry.tokens);
        break;
      case 'waiting':
        if (entry.wait.kind === 'approval' || entry.wait.kind === 'interrupted') this.#ask(attempt);
        break;
      case 'decided':
        this.#stopAsking(attempt);
        break;
      case 'completed':
      case 'failed':
      case 'stopped':
        this.#open.delete(entry.path);
        this.#close(attempt, entry);
    }
  }

  #close(attempt: Attempt, entry: TimelineEntry): void {
    const { tally, arm, around } = attempt;
    this.#stopAsking(attempt);
    if (attempt.works && attempt.awaited === 0) this.#change(attempt, 'working', -1);
    attempt.works = false;
    if (around) this.#await(around, -1);
    attempt.time.advance(this.#now);
    const { working, people, other } = attempt.time.spent;
    if (people > attempt.asked) tally.people.add(people - attempt.asked);
    if (entry.type === 'stopped') {
      tally.outcomes.stopped++;
      return;
    }
    tally.time.add(this.#now - attempt.startedAt);
    tally.timeWithoutPeople.add(working + other);
    arm?.time.add(this.#now - attempt.startedAt);
    if (entry.type === 'failed') {
      tally.fail(entry.error.code);
      if (arm) arm.failed++;
    } else tally.outcomes.completed++;
  }

  #choose(attempt: Attempt, { step: { action } }: StepLocation, id: string): void {
    if (action.kind !== 'split') return;
    // An arm that nobody has taken is listed too.
    for (const arm of action.steps) attempt.tally.arm(arm.id);
    const arm = attempt.tally.arm(id);
    attempt.arm = arm;
    arm.taken++;
    if (!this.#arms.has(arm)) arm.runs++;
    this.#arms.add(arm);
  }

  #spend(attempt: Attempt, { input, output }: TokenUsage): void {
    const sums = [this.#totals.counts.tokens, attempt.tally.counts.tokens];
    for (let { around } = attempt; around; around = around.around) if (around.arm) sums.push(around.arm.tokens);
    for (const sum of sums) {
      sum.input += input;
      sum.output += output;
    }
  }

  #ask(attempt: Attempt): void {
    this.#stopAsking(attempt);
    attempt.askedAt = this.#now;
    this.#change(attempt, 'people', 1);
    this.#await(attempt, 1);
  }

  #stopAsking(attempt: Attempt): void {
    if (attempt.askedAt === undefined) return;
    attempt.tally.people.add(this.#now - attempt.askedAt);
    attempt.asked += this.#now - attempt.askedAt;
    attempt.askedAt = undefined;
    this.#change(attempt, 'people', -1);
    this.#await(attempt, -1);
  }

  #await(attempt: Attempt, change: 1 | -1): void {
    if (attempt.works && attempt.awaited === (change > 0 ? 0 : 1)) this.#change(attempt, 'working', -change);
    attempt.awaited += change;
  }
}

/** Divides the time of a run, or of an attempt with all inside it, by what is going on. */
export class TimeSplit {
  readonly spent = { working: 0, people: 0, other: 0 };
  /** How many calls to tools and models, and how many waits for a person, are open. */
  readonly #open = { working: 0, people: 0 };
  #at: number;

  constructor(start: number) {
    this.#at = start;
  }

  /** Work in one branch counts as work, whatever another branch waits for. */
  advance(now: number): void {
    const { working, people } = this.#open;
    this.spent[working > 0 ? 'working' : people > 0 ? 'people' : 'other'] += now - this.#at;
    this.#at = now;
  }

  change(now: number, what: 'working' | 'people', by: number): void {
    this.advance(now);
    this.#open[what] += by;
  }
}
