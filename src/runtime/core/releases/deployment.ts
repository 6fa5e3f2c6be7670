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
