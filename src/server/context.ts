// What the server needs from its backend, which is either the state folder or Temporal.
import type { Plan } from '../plan/plan.ts';
import type { Candidate, DeploymentHistoryEntry } from '../runtime/core/releases/deployment.ts';
import type { RolloutReport } from '../runtime/core/rollout/report.ts';
import type { Runtime } from '../runtime/core/runtime.ts';
import type { TokenGrant } from '../runtime/core/token.ts';
import type { ScheduleTable } from '../runtime/embedded/store/triggers.ts';
import type { Stats, StatsWindow } from '../runtime/observe/stats/types.ts';

type MaybePromise<T> = T | Promise<T>;

/** The release that new runs start on, and the environment that it was deployed with. */
export interface ActiveRelease {
  release: string;
  commit: string | null;
  environment: string | null;
  plan: Plan;
  /** The release that is being rolled out, or that was withdrawn. */
  candidate?: Candidate;
  /** The candidate's plan, while runs can start on it. */
  candidatePlan?: Plan;
}

/** The runs, releases and tokens that a server gives access to. */
export interface ServerBackend {
  runtime: Runtime;
  /** The release that new runs start on. */
  active(): ActiveRelease;
  planOf(release: string): MaybePromise<Plan>;
  /** The deployments, newest first. */
  history(limit: number): MaybePromise<DeploymentHistoryEntry[]>;
  rollout(): MaybePromise<RolloutReport | null>;
  stats(window: StatsWindow, signal: AbortSignal): Promise<Stats>;
  /** Looks up a token by its hash, and returns its name, roles and rights. A revoked token is not found. */
  grantOf(digest: string): TokenGrant | undefined;
  /** Records how far each cron trigger has fired. It is absent on Temporal, which fires the triggers itself. */
  schedules?: Pick<ScheduleTable, 'adopt' | 'advance'>;
}

/** The backend and the server's own state, as routes and extensions see them. */
export interface ServerContext extends ServerBackend {
  /** Aborted when the server begins to stop. */
  stopping: AbortSignal;
  /** Writes a line to the server's log. */
  log(text: string): void;
}
