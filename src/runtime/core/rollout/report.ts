// The comparison of a candidate with the active release, as the commands, the API and the console show it.
import type { Deployment, Rollout } from '../releases/deployment.ts';

/** What users have said of some runs. */
export interface FeedbackTotals {
  count: number;
  /** The mean score, from 0 to 1. */
  mean: number;
}

/** The runs of one release that were started during the rollout, and have completed or failed. */
export interface ReleaseResults extends Pick<Deployment, 'release' | 'commit'> {
  runs: number;
  failed: number;
  feedback?: FeedbackTotals;
  /** What their models have cost together. */
  cost?: number;
  /** Their milliseconds from start to end, added up. */
  elapsed: number;
}

export interface RolloutReport extends Rollout {
  /** True if the candidate looks worse, but for too few different users to be sure. It is not promoted meanwhile. */
  undecided: boolean;
  active: ReleaseResults;
  candidate: ReleaseResults;
}
