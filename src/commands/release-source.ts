// Tells the shared commands where releases come from and where runs are stored, and opens those stores: the state
// folder, or Temporal.
import { UserError } from '../plan/user-error.ts';
import type { ActivationOptions, Deployment, PinnedRuns } from '../runtime/core/releases/deployment.ts';
import type { ReleaseBuild, ReleaseInstaller } from '../runtime/core/releases/install.ts';
import type { RolloutEnding } from '../runtime/core/rollout/decision.ts';
import type { Runtime } from '../runtime/core/runtime.ts';
import { type EmbeddedOptions, openEmbedded, type StateFolder, withOpenFolder } from '../runtime/embedded/open.ts';
import type { Stats, StatsWindow } from '../runtime/observe/stats/types.ts';
import type { ActiveRelease, ServerBackend } from '../server/context.ts';
import type { GlobalOptions } from './program.ts';
import type { DeployReport } from './render/deploy.ts';
import { printLog } from './render/terminal.ts';

export const STATE_FOLDER = '.tenon';

export interface PrepareOptions extends GlobalOptions {
  /** Only then is the commit's message read, which says whether to skip a rollout. */
  isForDeploy?: boolean;
}

/**
 * Everything that differs between the two programs that share the run commands. In `runtime.mjs`, new runs start on the
 * bundle's own release. In `tenon`, they start on a build of the catalog's working tree.
 */
export interface ReleaseSource {
  /** The program as the user types it, such as `tenon`. Messages use it to suggest commands. */
  command: string;
  /** The state folder to use when neither `--state` nor `TENON_STATE` names one. */
  defaultState(): string;
  /** The path of the native SQLite addon. */
  addon(): string;
  /** Checks the release that new runs start on, and returns the function that copies it into a state folder. */
  prepareRelease(options: PrepareOptions): Promise<ReleaseInstaller>;
  /** The bundle's own release and commit. Only `runtime.mjs` sets this. */
  bundledBuild?: ReleaseBuild;
  /** Connects to Temporal. Only `tenon` sets this. */
  temporal?(address: string, options: Pick<EmbeddedOptions, 'addon' | 'log'>): Promise<RemoteBackend>;
}

export function withStateFolder<T>(
  source: ReleaseSource,
  state: string,
  action: (folder: StateFolder) => Promise<T>,
): Promise<T> {
  return withOpenFolder({ state, addon: source.addon, log: printLog }, action);
}

/** Chooses the state folder: `--state` if it was given, else `TENON_STATE`, else the program's default. */
export function resolveStateFolder(source: ReleaseSource, requested: string | undefined): string {
  if (requested === '') throw new UserError('The name of the state folder is empty.');
  return requested ?? (process.env.TENON_STATE || source.defaultState());
}

export function openRuntime(
  source: ReleaseSource,
  state: string,
  release: EmbeddedOptions['release'],
  { log = printLog, reveal }: Partial<Pick<EmbeddedOptions, 'log' | 'reveal'>>,
): Promise<Runtime> {
  return openEmbedded({ state, addon: source.addon, release, log, reveal });
}

/**
 * A backend that stores runs and releases on Temporal instead of in a state folder. Closing its `runtime` closes the
 * whole backend.
 */
export interface RemoteBackend extends Omit<ServerBackend, 'grantOf' | 'schedules'> {
  hasWorker(): Promise<boolean>;
  /** Fetches the active release again, so that `active()` is up to date. */
  refresh(): Promise<ActiveRelease>;
  /** The unfinished runs, grouped by the release that they started on. */
  pinned(): Promise<PinnedRuns[]>;
  stats(window: StatsWindow, signal?: AbortSignal): Promise<Stats>;
  deploy(storeRelease: ReleaseInstaller, activation: ActivationOptions, dryRun: boolean): Promise<DeployReport>;
  /** Fetches a release that was deployed before, for `deploy`. */
  fetch(release: string): Promise<void>;
  endRollout(ending: RolloutEnding, actor: string): Promise<Deployment>;
  /** Switches the active release to another environment. */
  switchEnvironment(environment: string, actor: string): Promise<void>;
}

export function openRemote({ temporal, addon }: ReleaseSource, address: string): Promise<RemoteBackend> {
  if (!temporal) throw new UserError('Only `tenon` can use Temporal.');
  return temporal(address, { addon, log: printLog });
}

export async function withRemote<T>(
  source: ReleaseSource,
  address: string,
  action: (remote: RemoteBackend) => Promise<T>,
): Promise<T> {
  const remote = await openRemote(source, address);
  return action(remote).finally(() => remote.runtime.close());
}

const REFRESH_INTERVAL_MS = 500;

/**
 * Keeps `remote.active()` up to date in a long-running process. Errors are ignored here, because a request that needs
 * Temporal reports that it cannot be reached.
 */
export async function pollActiveRelease(remote: RemoteBackend): Promise<void> {
  await remote.refresh();
  setInterval(() => remote.refresh().catch(() => {}), REFRESH_INTERVAL_MS).unref();
}
