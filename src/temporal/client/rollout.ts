// Follows the rollout of a namespace, and ends it. The results come from Temporal's index, which lags a little.
import type { Candidate, Deployment } from '../../runtime/core/releases/deployment.ts';
import {
  deploymentAfterRollout,
  ROLLOUT_ACTOR,
  type RolloutEnding,
  requireCandidate,
  runningCandidate,
} from '../../runtime/core/rollout/decision.ts';
import type { RolloutReport } from '../../runtime/core/rollout/report.ts';
import { RolloutTally } from '../../runtime/core/rollout/tally.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { ClusterDeployment } from '../cluster/deployments.ts';
import { scanFeedback } from '../cluster/feedback.ts';
import { addDeployment } from './deploy.ts';
import { scanRuns } from './descriptions.ts';

/** Each scan goes back this far behind the last, for what the index has taken in late and for clocks that differ. */
const OVERLAP = 15_000;

/** Every worker has one. The first to come to a decision records it. */
export class ClusterRollout {
  #tally: RolloutTally | undefined;
  #scannedFrom = 0;
  /** When each run ended that has been counted, and that a scan may list again. */
  readonly #counted = new Map<string, number>();
  #scanning: Promise<unknown> = Promise.resolve();

  constructor(private readonly cluster: Cluster) {}

  async report(): Promise<RolloutReport | null> {
    const active = await this.cluster.deployments.active(0);
    return active?.candidate ? (await this.#tallyOf(active, active.candidate)).report(active, active.candidate) : null;
  }

  /** Promotes or withdraws the candidate, if its results or the time say so. */
  async review(): Promise<void> {
    const active = await this.cluster.deployments.active();
    const candidate = runningCandidate(active);
    const ending = active && candidate && (await this.#tallyOf(active, candidate)).ending(candidate, Date.now());
    if (ending) await this.#end(active, ending, ROLLOUT_ACTOR);
  }

  async endByHand(ending: RolloutEnding, actor: string): Promise<Deployment> {
    for (;;) {
      const added = await this.#end(await this.cluster.deployments.active(0), ending, actor);
      if (added) return added;
    }
  }

  #end(active: ClusterDeployment | undefined, ending: RolloutEnding, actor: string): Promise<Deployment | undefined> {
    const candidate = requireCandidate(active);
    return addDeployment(this.cluster, active, deploymentAfterRollout(candidate, ending, actor), candidate.plan);
  }

  /** Scans take turns, since two at once could each count the same run for another tally. */
  #tallyOf(active: Deployment, candidate: Candidate): Promise<RolloutTally> {
    const scan = this.#scanning.then(() => this.#scan(active, candidate));
    this.#scanning = scan.catch(() => {});
    return scan;
  }

  async #scan(active: Deployment, { release, rollout: { id } }: Candidate): Promise<RolloutTally> {
    const { connection, deployments } = this.cluster;
    if (this.#tally?.id !== id) {
      const began = (await deployments.get(id)) ?? active;
      [this.#tally, this.#scannedFrom] = [new RolloutTally(id, release), Date.parse(began.at) - OVERLAP];
      this.#counted.clear();
    }
    const [tally, startedAt] = [this.#tally, Date.now()];
    const recent = `CloseTime >= '${new Date(this.#scannedFrom).toISOString()}'`;
    for await (const { head, posted, closedAt } of scanRuns(connection, [recent])) {
      if (head.rollout_id !== id || closedAt === null || this.#counted.has(head.id)) continue;
      this.#counted.set(head.id, closedAt);
      tally.addEnding(head, { ...posted, cost: posted.details?.cost });
    }
    for await (const { head, score } of scanFeedback(connection, this.#scannedFrom))
      if (head.rollout_id === id) tally.setScore(head, score);
    this.#scannedFrom = startedAt - OVERLAP;
    for (const [run, closedAt] of this.#counted) if (closedAt < this.#scannedFrom - OVERLAP) this.#counted.delete(run);
    return tally;
  }
}
