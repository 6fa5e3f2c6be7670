import type { ReleaseBuild } from './install.ts';

/** `deploy`, or `serve` by itself, with `--follow` or with `--watch`; on Temporal also `worker`. */
export type DeploymentSource = 'deploy' | 'serve' | 'follow' | 'watch' | 'worker';

/** One activation of a release in a state folder. */
export interface Deployment {
  /** Counts from 1. */
  number: number;
  release: string;
  commit: string | null;
  /** That of the runs which a server starts. */
  environment: string | null;
  actor: string;
  via: DeploymentSource;
  at: string;
}

/** A release in brief, as people read and type it. */
export function shortReleaseId(id: string): string {
  return id.slice(0, 12);
}

export interface ActivationOptions {
  actor: string;
  via: DeploymentSource;
  /** Left out, the active release's environment goes on: forgetting `--env` must not change the variables. */
  environment?: string | null;
}

export type DeploymentTarget = ReleaseBuild & Pick<Deployment, 'environment'>;

export function isDeployed(active: Deployment | undefined, wanted: DeploymentTarget): boolean {
  return (
    active?.release === wanted.release && active.commit === wanted.commit && active.environment === wanted.environment
  );
}

export function environmentAfter(
  active: Deployment | undefined,
  how: Pick<ActivationOptions, 'environment'>,
): string | null {
  return how.environment === undefined ? (active?.environment ?? null) : how.environment;
}

export const MAX_LISTED_RUNS = 20;

/** The unfinished runs of one release. */
export interface PinnedRuns {
  release: string;
  count: number;
  /** The newest of them. */
  runs: { id: string; name: string; status: string }[];
}

export interface DeploymentHistoryEntry extends Deployment {
  active: boolean;
  /** Of its release, whichever deployment they began under. Only the latest deployment of a release counts them. */
  unfinished_runs: number;
}

export function withRunCounts(history: Deployment[], pinned: PinnedRuns[]): DeploymentHistoryEntry[] {
  const counts = new Map(pinned.map(({ release, count }) => [release, count]));
  return history.map((each, index) => {
    const unfinished = counts.get(each.release) ?? 0;
    counts.delete(each.release);
    return { ...each, active: index === 0, unfinished_runs: unfinished };
  });
}
