import { UserError } from '../plan/user-error.ts';
import { type EmbeddedOptions, openEmbedded, type StateFolder, withFolder } from '../runtime/open.ts';
import type { Activation } from '../runtime/releases/activate.ts';
import type { Build, Keep } from '../runtime/releases/keep.ts';
import type { Pinned } from '../runtime/releases/pinned.ts';
import type { Runtime } from '../runtime/service.ts';
import type { Stats, StatsWindow } from '../runtime/stats/figures.ts';
import type { ActiveRelease, ServerBackend } from '../server/context.ts';
import type { GlobalOptions } from './program.ts';
import type { DeployReport } from './render/deploy.ts';
import { printLog } from './render/terminal.ts';

export const STATE_FOLDER = '.tenon';

/** Where the run commands find themselves: in a release, or in `tenon` beside a catalog. */
export interface ReleaseSource {
  /** How the user calls them. */
  command: string;
  defaultState(): string;
  addon(): string;
  /** Checks the release that new runs begin on, and gives the function that keeps it in a state folder. */
  prepareRelease(options: GlobalOptions): Promise<Keep>;
  /** In a release, that release. */
  bundledBuild?: Build;
  /** Only `tenon` has it. */
  temporal?(address: string, options: Pick<EmbeddedOptions, 'addon' | 'log'>): Promise<RemoteBackend>;
}

export function withStateFolder<T>(
  home: ReleaseSource,
  state: string,
  work: (folder: StateFolder) => Promise<T>,
): Promise<T> {
  return withFolder({ state, addon: home.addon, log: printLog }, work);
}

export function resolveStateFolder(home: ReleaseSource, given: string | undefined): string {
  if (given === '') throw new UserError('The name of the state folder is empty.');
  return given ?? (process.env.TENON_STATE || home.defaultState());
}

export function openRuntime(
  home: ReleaseSource,
  state: string,
  release: EmbeddedOptions['release'],
  { log = printLog, reveal }: Partial<Pick<EmbeddedOptions, 'log' | 'reveal'>>,
): Promise<Runtime> {
  return openEmbedded({ state, addon: home.addon, release, log, reveal });
}

/** Runs and releases that are kept on Temporal, and not in a state folder. Closing the runtime closes it all. */
export interface RemoteBackend extends Omit<ServerBackend, 'grantOf' | 'schedules'> {
  hasWorker(): Promise<boolean>;
  /** Brings `active` up to date. */
  refresh(): Promise<ActiveRelease>;
  pinned(): Promise<Pinned[]>;
  stats(window: StatsWindow, signal?: AbortSignal): Promise<Stats>;
  deploy(keep: Keep, how: Activation, isDry: boolean): Promise<DeployReport>;
  /** Gives the active release another environment. */
  moveTo(environment: string, actor: string): Promise<void>;
}

export function openRemote({ temporal, addon }: ReleaseSource, address: string): Promise<RemoteBackend> {
  if (!temporal) throw new UserError('Only `tenon` can use Temporal.');
  return temporal(address, { addon, log: printLog });
}

export async function withRemote<T>(
  home: ReleaseSource,
  address: string,
  work: (remote: RemoteBackend) => Promise<T>,
): Promise<T> {
  const remote = await openRemote(home, address);
  return work(remote).finally(() => remote.runtime.close());
}

const REFRESH_INTERVAL_MS = 500;

/** For a process that serves. A request that needs Temporal reports it when that cannot be reached. */
export async function pollActiveRelease(remote: RemoteBackend): Promise<void> {
  await remote.refresh();
  setInterval(() => remote.refresh().catch(() => {}), REFRESH_INTERVAL_MS).unref();
}
