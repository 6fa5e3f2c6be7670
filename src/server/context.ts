import type { JsonObject } from '../expr/value.ts';
import type { Plan } from '../plan/plan.ts';
import type { HistoryEntry } from '../runtime/releases/history.ts';
import type { Runtime } from '../runtime/service.ts';
import type { Stats, StatsWindow } from '../runtime/stats/figures.ts';
import type { Schedules } from '../runtime/store/schedules.ts';
import type { Grant } from '../runtime/token.ts';
import type { Route } from './route.ts';

type MaybePromise<T> = T | Promise<T>;

export interface ActiveRelease {
  release: string;
  commit: string | null;
  environment: string | null;
  plan: Plan;
}

/** What a server serves. */
export interface ServerBackend {
  runtime: Runtime;
  /** The release that a run started now begins on. */
  active(): ActiveRelease;
  planOf(release: string): MaybePromise<Plan>;
  /** What is and was active, newest first. */
  history(limit: number): MaybePromise<HistoryEntry[]>;
  stats(window: StatsWindow, signal: AbortSignal): Promise<Stats>;
  /** Who holds the token with this hash, unless it was revoked. */
  grantOf(digest: string): Grant | undefined;
  /** How far each cron trigger has fired. Absent if they are not the server's to fire. */
  schedules?: Pick<Schedules, 'adopt' | 'advance'>;
}

/** What routes and extensions are given. */
export interface ServerContext extends ServerBackend {
  /** Aborted when the server begins to stop. */
  stopping: AbortSignal;
  /** A line for whoever runs the server. */
  log(text: string): void;
}

/** Work that goes on beside the API, for as long as the server does. */
export type ServerExtension = (context: ServerContext) => RunningExtension | Promise<RunningExtension>;

export interface RunningExtension {
  routes?: Route[];
  /** Further fields for /healthz, which needs no token. */
  health?(): JsonObject;
  /** Called while the runtime is still open. */
  stop?(): void | Promise<void>;
}
