// Deployments: the record of which release was made active, when and by whom. Each host stores them in its own way.
import type { ReleaseBuild } from './install.ts';

/**
 * The command that activated a release: `deploy`, plain `serve`, `serve --follow`, `serve --watch` or Temporal's
 * `worker`. With `rollout`, a candidate was promoted or withdrawn.
 */
export type DeploymentSource = 'deploy' | 'serve' | 'follow' | 'watch' | 'worker' | 'rollout';

/** One activation of a release or, with `rollout`, a change to a candidate. The latest activation is in force. */
export interface Deployment {
  /** Deployments are numbered from 1. */
  number: number;
  release: string;
  commit: string | null;
  /** The environment of the runs that a server starts. */
  environment: string | null;
  actor: string;
  via: DeploymentSource;
  at: string;
  rollout?: Rollout;
}

/** The trial of a release, called the candidate, on a share of the new runs. It lasts until the next deployment. */
export interface Rollout {
  /** The number of the deployment that began it. */
  id: number;
  status: 'candidate' | 'withdrawn';
  /** The percentage of new runs that start on the candidate. */
  share: number;
  /** The candidate is promoted once this many of its runs have ended, or at the time `until`. */
  runs: number;
  until: string;
  /** Why it was withdrawn. */
  reason?: string;
}

export type Candidate = Deployment & { rollout: Rollout };
export type NewDeployment = Omit<Deployment, 'number' | 'at'>;

export interface ActivationOptions {
  actor: string;
  via: DeploymentSource;
  /**
   * If this is left out, the active deployment's environment is kept, so that forgetting `--env` does not change the
   * variables.
   */
  environment?: string | null;
  /** Activates the release without a rollout. */
  now?: boolean;
  /** Rolls the release out to this percentage, whatever its own settings say. */
  share?: number;
}

export const MAX_LISTED_RUNS = 20;

/** The unfinished runs of one release. They stay on that release when another one is deployed. */
export interface PinnedRuns {
  release: string;
  count: number;
  /** The newest of those runs. */
  runs: { id: string; name: string; status: string }[];
}

export interface DeploymentHistoryEntry extends Deployment {
  active: boolean;
  /**
   * The unfinished runs of this release, whichever deployment they began under. Only a release's latest deployment
   * counts them.
   */
  unfinished_runs: number;
}

/** The short form of a release's id, which people read and type. */
export function shortReleaseId(id: string): string {
  return id.slice(0, 12);
}

export type DeploymentTarget = ReleaseBuild & Pick<Deployment, 'environment'>;

export function isDeployed(active: Deployment | undefined, target: DeploymentTarget): boolean {
  return (
    active?.release === target.release && active.commit === target.commit && active.environment === target.environment
  );
}

export function environmentAfter(
  active: Deployment | undefined,
  options: Pick<ActivationOptions, 'environment'>,
): string | null {
  return options.environment === undefined ? (active?.environment ?? null) : options.environment;
}

export function withRunCounts(history: Deployment[], pinned: PinnedRuns[]): DeploymentHistoryEntry[] {
  const counts = new Map(pinned.map(({ release, count }) => [release, count]));
  const active = history.find(({ rollout }) => !rollout);
  return history.map((each) => {
    const unfinished = counts.get(each.release) ?? 0;
    counts.delete(each.release);
    return { ...each, active: each === active, unfinished_runs: unfinished };
  });
}
