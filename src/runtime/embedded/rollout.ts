// Follows the rollout of a state folder, and ends it.

import type { Candidate, Deployment } from '../core/releases/deployment.ts';
import {
  deploymentAfterRollout,
  ROLLOUT_ACTOR,
  type RolloutEnding,
  requireCandidate,
  runningCandidate,
} from '../core/rollout/decision.ts';
import type { RolloutReport } from '../core/rollout/report.ts';
import { RolloutTally } from '../core/rollout/tally.ts';
import type { Store } from './store/store.ts';

/** Every process that serves has one. They all read the same results, so they come to the same decision. */
export class FolderRollout {
  #tally: RolloutTally | undefined;
  #position = 0;

  constructor(private readonly store: Store) {}

  report(): RolloutReport | null {
    const active = this.store.deployments.active();
    return active?.candidate ? this.#tallyOf(active.candidate).report(active, active.candidate) : null;
  }

  /** Promotes or withdraws the candidate, if its results or the time say so. */
  review(): void {
    const { store } = this;
    const candidate = runningCandidate(store.deployments.active());
    const ending = candidate && this.#tallyOf(candidate).ending(candidate, Date.now());
    if (!ending) return;
    store.transaction(() => {
      if (store.deployments.active()?.candidate === candidate) this.#end(ending, ROLLOUT_ACTOR);
    });
    store.sync();
  }

  async endByHand(ending: RolloutEnding, actor: string): Promise<Deployment> {
    const deployment = this.store.transaction(() => this.#end(ending, actor));
    this.store.sync();
    await this.store.lease.untilOwnersNotified();
    return deployment;
  }

  #end(ending: RolloutEnding, actor: string): Deployment {
    const { deployments } = this.store;
    const candidate = requireCandidate(deployments.active());
    return deployments.add(deploymentAfterRollout(candidate, ending, actor), candidate.settings);
  }

  #tallyOf({ release, rollout: { id } }: Candidate): RolloutTally {
    if (this.#tally?.id !== id) [this.#tally, this.#position] = [new RolloutTally(id, release), 0];
    for (;;) {
      const results = this.store.deployments.resultsAfter(id, this.#position);
      if (results.length === 0) return this.#tally;
      for (const result of results) {
        if (result.is_ending) this.#tally.addEnding(result, result);
        else this.#tally.setScore(result, result.score as number);
        this.#position = result.position;
      }
    }
  }
}
