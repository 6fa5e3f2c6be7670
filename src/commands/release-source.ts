import { UserError } from '../plan/user-error.ts';
import { type EmbeddedOptions, openEmbedded, type StateFolder, withFolder } from '../runtime/open.ts';
import type { Build, Keep } from '../runtime/releases/keep.ts';
import type { Runtime } from '../runtime/service.ts';
import type { GlobalOptions } from './program.ts';
import type { RemoteBackend } from './remote.ts';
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
