import type { TokenUsage } from '../../../engine/agent/messages.ts';
import { addCost } from '../../../engine/agent/spending.ts';
import { assertNever } from '../../../expr/value.ts';
import type { Step } from '../../../plan/step.ts';
import { hasEnded, type Run, type RunStatus, type TimelineEntry } from '../../core/runtime.ts';
import { enclosingAttempt, iterationSuffix, type StepLocation, type StepLocator } from '../step-locations.ts';
import type { ArmTotals, StepTotals, WorkflowTotals } from './totals.ts';
import type { ReleaseStats } from './types.ts';

interface Attempt {
  totals: StepTotals;
  parent: Attempt | undefined;
  startedAt: number;
  /** Whether the attempt itself calls a tool or a model. */
  isCall: boolean;
  /** How many inner attempts and people this attempt is waiting for. */
  awaitedCount: number;
  humanWaitStartedAt: number | undefined;
  time: TimeSplit;
  /** The time of the attempt's own waits for a person, which has been added to the step's totals already. */
  humanWaitTime: number;
  arm: ArmTotals | undefined;
  isRolledBack: boolean;
}

/** Whether a step itself calls a tool or a model, so that its time counts as working time. */
function callsToolOrModel({ action }: Step): boolean {
  switch (action.kind) {
    case 'agent':
      return true;
    case 'call':
      return action.target.kind === 'tool';
    case 'value':
    case 'steps':
    case 'parallel':
    case 'switch':
    case 'split':
    case 'states':
    case 'approval':
    case 'wait':
    case 'say':
    case 'sleep':
    case 'check':
    case 'return':
      return false;
    default:
      return assertNever(action);
  }
}

/**
 * Adds one run's timeline to the totals of its workflow. It holds only the attempts that are open. The types of
 * timeline entry are described in core/runtime.ts and engine/run-event.ts.
 */
export class RunCounter {
  readonly #totals: WorkflowTotals;
  readonly #locator: StepLocator;
  readonly #release: ReleaseStats;
  readonly #open = new Map<string, Attempt>();
  readonly #arms = new Set<ArmTotals>();
  readonly #time: TimeSplit;
  #at: string;
  #now: number;

  constructor(
    totals: WorkflowTotals,
    locator: StepLocator,
    { release, started_at: startedAt }: Pick<Run, 'release' | 'started_at'>,
  ) {
    this.#release = totals.release(release, startedAt);
    this.#totals = totals;
    this.#locator = locator;
    this.#at = startedAt;
    this.#now = Date.parse(startedAt);
    this.#time = new TimeSplit(this.#now);
  }

  add(entry: TimelineEntry): void {
    if (entry.at !== this.#at) [this.#at, this.#now] = [entry.at, Date.parse(entry.at)];
    if (entry.step === '') return;
    const totals = this.#totals;
    const location = this.#locator.at(entry.step);
    const attempt = this.#open.get(entry.path);
    if (entry.type === 'started') this.#start(location, entry.path, entry.attempt);
    else if (entry.type === 'skipped') this.#totalsFor(location).outcomes.skipped++;
    else if (entry.type === 'faulted') this.#totalsFor(location).fail(entry.error.code);
    else if (entry.type === 'retrying') totals.count(location, 'retries');
    else if (entry.type === 'recovering') totals.count(location, 'fallbacks');
    else if (entry.type === 'ruled') totals.policy(entry.policy, entry.tool)[entry.decision]++;
    else if (entry.type === 'moved' && entry.visit > 1)
      totals.count(this.#locator.sibling(location, entry.to), 'reopened');
    else if (attempt) this.#addTo(attempt, location, entry);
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

  /**
   * Records that work, or a wait for a person, began or ended. That also applies to every enclosing attempt and to the
   * run.
   */
  #change(attempt: Attempt, what: 'working' | 'people', by: number): void {
    for (let each: Attempt | undefined = attempt; each; each = each.parent) each.time.change(this.#now, what, by);
    this.#time.change(this.#now, what, by);
  }

  #totalsFor(location: StepLocation): StepTotals {
    const totals = this.#totals.step(location);
    totals.releases.add(this.#release.release);
    return totals;
  }

  #start(location: StepLocation, path: string, number: number): void {
    const totals = this.#totalsFor(location);
    const parent = enclosingAttempt(this.#open, location, path);
    const isCall = callsToolOrModel(location.step);
    const fresh = {
      awaitedCount: 0,
      humanWaitTime: 0,
      humanWaitStartedAt: undefined,
      arm: undefined,
      isRolledBack: false,
    };
    const attempt = { totals, parent, startedAt: this.#now, time: new TimeSplit(this.#now), isCall, ...fresh };
    this.#open.set(path, attempt);
    totals.outcomes.attempts++;
    if (isCall) this.#change(attempt, 'working', 1);
    if (parent) this.#changeAwaited(parent, 1);
    // An undo that is retried, or that loops, is still one undo.
    if (location.role === 'undo' && number === 1 && !/[1-9]/.test(iterationSuffix(path)))
      this.#totals.count(location.parent, 'undos');
    if (location.role === 'rollback' && parent && !parent.isRolledBack) {
      parent.isRolledBack = true;
      this.#totals.count(location.parent, 'rollbacks');
    }
  }

  #addTo(attempt: Attempt, location: StepLocation, entry: TimelineEntry): void {
    switch (entry.type) {
      case 'chose':
        if (entry.arm !== null) this.#choose(attempt, location, entry.arm);
        break;
      case 'replied':
        this.#totals.count(location, 'turns');
        this.#addUsage(attempt, entry);
        break;
      case 'unanswered':
        this.#addUsage(attempt, entry);
        break;
      case 'waiting':
        if (entry.wait.kind === 'approval' || entry.wait.kind === 'interrupted') this.#startHumanWait(attempt);
        break;
      case 'decided':
        this.#endHumanWait(attempt);
        break;
      case 'completed':
      case 'failed':
      case 'stopped':
        this.#open.delete(entry.path);
        this.#close(attempt, entry);
    }
  }

  #close(attempt: Attempt, entry: TimelineEntry): void {
    const { totals, arm, parent } = attempt;
    this.#endHumanWait(attempt);
    if (attempt.isCall && attempt.awaitedCount === 0) this.#change(attempt, 'working', -1);
    attempt.isCall = false;
    if (parent) this.#changeAwaited(parent, -1);
    attempt.time.advance(this.#now);
    const { working, people, other } = attempt.time.spent;
    if (people > attempt.humanWaitTime) totals.people.add(people - attempt.humanWaitTime);
    if (entry.type === 'stopped') {
      totals.outcomes.stopped++;
      return;
    }
    totals.time.add(this.#now - attempt.startedAt);
    totals.timeWithoutPeople.add(working + other);
    arm?.time.add(this.#now - attempt.startedAt);
    if (entry.type === 'failed') {
      totals.fail(entry.error.code);
      if (arm) arm.failed++;
    } else totals.outcomes.completed++;
  }

  #choose(attempt: Attempt, { step: { action } }: StepLocation, id: string): void {
    if (action.kind !== 'split') return;
    // Arms that no run has taken are listed too.
    for (const arm of action.steps) attempt.totals.arm(arm.id);
    const arm = attempt.totals.arm(id);
    attempt.arm = arm;
    arm.taken++;
    if (!this.#arms.has(arm)) arm.runs++;
    this.#arms.add(arm);
  }

  #addUsage(attempt: Attempt, { tokens, cost }: { tokens?: TokenUsage; cost?: number }): void {
    const sums: { tokens: TokenUsage; cost?: number }[] = [this.#totals.counts, attempt.totals.counts];
    for (let { parent } = attempt; parent; parent = parent.parent) if (parent.arm) sums.push(parent.arm);
    for (const sum of sums) {
      sum.tokens.input += tokens?.input ?? 0;
      sum.tokens.output += tokens?.output ?? 0;
    }
    if (cost !== undefined) for (const sum of [...sums, this.#release]) sum.cost = addCost(sum.cost ?? 0, cost);
  }

  #startHumanWait(attempt: Attempt): void {
    this.#endHumanWait(attempt);
    attempt.humanWaitStartedAt = this.#now;
    this.#change(attempt, 'people', 1);
    this.#changeAwaited(attempt, 1);
  }

  #endHumanWait(attempt: Attempt): void {
    if (attempt.humanWaitStartedAt === undefined) return;
    attempt.totals.people.add(this.#now - attempt.humanWaitStartedAt);
    attempt.humanWaitTime += this.#now - attempt.humanWaitStartedAt;
    attempt.humanWaitStartedAt = undefined;
    this.#change(attempt, 'people', -1);
    this.#changeAwaited(attempt, -1);
  }

  #changeAwaited(attempt: Attempt, change: 1 | -1): void {
    if (attempt.isCall && attempt.awaitedCount === (change > 0 ? 0 : 1)) this.#change(attempt, 'working', -change);
    attempt.awaitedCount += change;
  }
}

/**
 * Divides the time of a run, or of an attempt with its inner steps, into working, waiting for people and other waiting.
 */
export class TimeSplit {
  readonly spent = { working: 0, people: 0, other: 0 };
  /** How many calls to tools and models, and how many waits for a person, are open. */
  readonly #open = { working: 0, people: 0 };
  #at: number;

  constructor(start: number) {
    this.#at = start;
  }

  /** Counts the time up to `now`. Work in any branch makes it working time, whatever the other branches wait for. */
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
