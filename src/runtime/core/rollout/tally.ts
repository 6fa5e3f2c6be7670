// Counts the failures and the feedback of a rollout's two releases, and says when the rollout should end.
import { gammaln } from 'simple-statistics';
import { addCost } from '../../../engine/agent/spending.ts';
import type { Candidate, Deployment } from '../releases/deployment.ts';
import type { RunHeader } from '../run-record.ts';
import type { RunStatus } from '../runtime.ts';
import type { RolloutEnding } from './decision.ts';
import type { ReleaseResults, RolloutReport } from './report.ts';
import { personOf } from './routing.ts';

export type CountedRun = Pick<RunHeader, 'id' | 'release' | 'actor' | 'user' | 'conversation' | 'started_at'>;

/** A number of observations, and the sum of their losses. A loss is from 0, which is best, to 1. */
interface Sample {
  count: number;
  loss: number;
}

/** How often an unchanged release may be withdrawn. Failures and feedback each get half of that. */
const FALSE_ALARMS = 0.05;
const THRESHOLD = Math.log(2 / FALSE_ALARMS);
/** The two parameters of a beta distribution for each mean loss. A release that is in use is expected to do well. */
const PRIORS = { active: [0.5, 2], candidate: [1, 1] } as const;

/**
 * A mixture likelihood ratio against the best common mean, as in the universal inference of Wasserman, Ramdas and
 * Balakrishnan (2020). By Ville's inequality its bound on false alarms holds however often it is asked.
 */
function isClearlyWorse(active: Sample, candidate: Sample): boolean {
  if (!(candidate.loss / candidate.count > active.loss / active.count)) return false;
  const [count, loss] = [active.count + candidate.count, active.loss + candidate.loss];
  const logBeta = (a: number, b: number): number => gammaln(a) + gammaln(b) - gammaln(a + b);
  const mixture = (sample: Sample, [a, b]: readonly [number, number]): number =>
    logBeta(a + sample.loss, b + sample.count - sample.loss) - logBeta(a, b);
  const common = loss * Math.log(loss / count) + (count - loss) * Math.log(1 - loss / count);
  return mixture(active, PRIORS.active) + mixture(candidate, PRIORS.candidate) - common > THRESHOLD;
}

/** One measure of one release. A person's runs all go to the same release and tend to end alike, so they count once. */
class Measure {
  readonly byRun: Sample = { count: 0, loss: 0 };
  readonly byPerson: Sample = { count: 0, loss: 0 };
  readonly #people = new Map<string, Sample>();

  /** With a `count` of 0, this corrects an earlier loss. */
  add({ actor, user, conversation }: CountedRun, loss: number, count = 1): void {
    const person = personOf({ actor, user: user ?? undefined, conversation: conversation ?? undefined });
    const before = person === undefined ? undefined : this.#people.get(person);
    const after = { count: (before?.count ?? 0) + count, loss: (before?.loss ?? 0) + loss };
    if (person !== undefined) this.#people.set(person, after);
    this.byRun.count += count;
    this.byRun.loss += loss;
    this.byPerson.count += before ? 0 : count;
    this.byPerson.loss += before ? after.loss / after.count - before.loss / before.count : loss;
  }
}

class ReleaseTally {
  readonly failures = new Measure();
  readonly feedback = new Measure();
  cost: number | undefined;
  elapsed = 0;

  results({ release, commit }: Deployment): ReleaseResults {
    const { count, loss } = this.feedback.byRun;
    const { cost, elapsed } = this;
    const feedback = count > 0 ? { count, mean: 1 - loss / count } : undefined;
    return {
      release,
      commit,
      runs: this.failures.byRun.count,
      failed: this.failures.byRun.loss,
      feedback,
      cost,
      elapsed,
    };
  }
}

const REASONS = { failures: 'Its runs fail more often.', feedback: 'Its runs get worse feedback.' };

/** Give it only the runs that the rollout divided between the two releases. */
export class RolloutTally {
  readonly #active = new ReleaseTally();
  readonly #candidate = new ReleaseTally();
  readonly #scores = new Map<string, number>();

  constructor(
    readonly id: number,
    private readonly candidateRelease: string,
  ) {}

  /** Call this once for each run. A cancellation says nothing about the release. */
  addEnding(
    run: CountedRun,
    { status, ended_at, cost }: { status: RunStatus; ended_at: number | null; cost?: number | null },
  ): void {
    if (status !== 'completed' && status !== 'failed') return;
    const tally = this.#tallyOf(run);
    tally.failures.add(run, Number(status === 'failed'));
    tally.elapsed += (ended_at as number) - run.started_at;
    if (typeof cost === 'number') tally.cost = addCost(tally.cost ?? 0, cost);
  }

  /** A later score of the same run replaces the earlier one. */
  setScore(run: CountedRun, score: number): void {
    const earlier = this.#scores.get(run.id);
    this.#scores.set(run.id, score);
    this.#tallyOf(run).feedback.add(run, (earlier ?? 1) - score, earlier === undefined ? 1 : 0);
  }

  /** Returns undefined while the rollout should go on. */
  ending({ rollout }: Candidate, now: number): RolloutEnding | undefined {
    const worse = this.#worseMeasure('byPerson');
    if (worse) return { isPromoted: false, reason: REASONS[worse] };
    const isDue = this.#candidate.failures.byRun.count >= rollout.runs || now >= Date.parse(rollout.until);
    return isDue && !this.#worseMeasure('byRun') ? { isPromoted: true } : undefined;
  }

  report(active: Deployment, candidate: Candidate): RolloutReport {
    return {
      ...candidate.rollout,
      undecided: this.#worseMeasure('byRun') !== undefined && !this.#worseMeasure('byPerson'),
      active: this.#active.results(active),
      candidate: this.#candidate.results(candidate),
    };
  }

  #worseMeasure(unit: 'byRun' | 'byPerson'): keyof typeof REASONS | undefined {
    const measures = ['failures', 'feedback'] as const;
    return measures.find((measure) => isClearlyWorse(this.#active[measure][unit], this.#candidate[measure][unit]));
  }

  #tallyOf({ release }: CountedRun): ReleaseTally {
    return release === this.candidateRelease ? this.#candidate : this.#active;
  }
}
