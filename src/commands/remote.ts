import { UserError } from '../plan/user-error.ts';
import type { Activation } from '../runtime/releases/activate.ts';
import type { Keep } from '../runtime/releases/keep.ts';
import type { Pinned } from '../runtime/releases/pinned.ts';
import type { Stats, StatsWindow } from '../runtime/stats/figures.ts';
import type { ActiveRelease, ServerBackend } from '../server/context.ts';
import type { ReleaseSource } from './release-source.ts';
import type { DeployReport } from './render/deploy.ts';
import { printLog } from './render/terminal.ts';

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
