// The entry points of the embedded host. Each opens a state folder, and creates it if it does not exist.
import { resolve } from 'node:path';
import type { Plan } from '../../plan/plan.ts';
import type { ActivationOptions } from '../core/releases/deployment.ts';
import type { ReleaseInstaller } from '../core/releases/install.ts';
import { type HostOptions, ReleaseCache } from '../core/releases/release.ts';
import type { Runtime } from '../core/runtime.ts';
import { loadSqlite } from '../core/sqlite.ts';
import { maskLog, withMasking } from '../observe/masking.ts';
import { readTraceSettings } from '../observe/traces/settings.ts';
import { type ActivationResult, activateInFolder, loadActiveRelease, loadCandidate } from './activation.ts';
import { holdRelease } from './release-cleanup.ts';
import { type EmbeddedMode, EmbeddedRuntime } from './runtime.ts';
import type { ActiveDeployment } from './store/deployments.ts';
import { stateFolderError } from './store/folder.ts';
import { Store } from './store/store.ts';

export interface EmbeddedOptions extends HostOptions {
  state: string;
  /** Installs the release that new runs start on. Without it, runs can be continued but not started. */
  release?: ReleaseInstaller;
}

export interface StateFolder {
  store: Store;
  releases: ReleaseCache;
}

/** A state folder that this process serves. Closing the runtime closes everything. */
export interface ServedFolder extends StateFolder {
  /** Starts runs on the active release, and by itself claims the runs that are due or have lost their owner. */
  runtime: Runtime;
  /** Returns the release that is active now, whichever process deployed it. Throws if there is none. */
  active(): ActiveDeployment & { plan: Plan; candidatePlan?: Plan };
  planOf(release: string): Plan;
  activate(install: ReleaseInstaller, options: ActivationOptions): Promise<ActivationResult>;
}

/** Opens a runtime for a command or for the library. */
export function openEmbedded(options: EmbeddedOptions): Promise<Runtime> {
  return openFolder(options, async (folder) => {
    const hold = options.release && (await holdRelease(folder.store, options.release));
    try {
      if (hold) folder.releases.get(hold.build.release).runners.warm();
      return await createRuntime(folder, options, { hold });
    } catch (error) {
      hold?.unlock();
      throw error;
    }
  });
}

export function openServedFolder(options: Omit<EmbeddedOptions, 'release'>): Promise<ServedFolder> {
  return openFolder(options, async ({ store, releases }) => ({
    store,
    releases,
    runtime: await createRuntime({ store, releases }, options, { serverLog: (text) => options.log({ text }) }),
    active() {
      const { active, release } = loadActiveRelease(store, releases);
      return { ...active, plan: release.plan, candidatePlan: loadCandidate(active, releases)?.plan };
    },
    planOf: (id) => releases.planOf(id),
    activate: (install, activation) => activateInFolder(store, releases, install, activation),
  }));
}

/** Opens a state folder for work that advances no run, and closes it afterwards. */
export function withOpenFolder<T>(options: EmbeddedOptions, work: (folder: StateFolder) => Promise<T>): Promise<T> {
  return openFolder(options, async (folder) => {
    const result = await work(folder);
    await closeFolder(folder);
    return result;
  });
}

async function createRuntime(
  { store, releases }: StateFolder,
  { log }: EmbeddedOptions,
  mode: EmbeddedMode,
): Promise<Runtime> {
  const warn = (text: string): void => log({ text });
  const traces = readTraceSettings(warn);
  const tracer = traces && new (await import('./tracer.ts')).Tracer(store, traces, warn);
  return withMasking(new EmbeddedRuntime(store, releases, { ...mode, tracer }), (id) => releases.planOf(id));
}

async function openFolder<T>(options: EmbeddedOptions, use: (folder: StateFolder) => Promise<T>): Promise<T> {
  loadSqlite(options.addon);
  const state = resolve(options.state);
  const releases = new ReleaseCache(state, (entry, plan) => options.log(options.reveal ? entry : maskLog(plan, entry)));
  let store: Store | undefined;
  try {
    store = new Store(state);
    store.prepare();
    return await use({ store, releases });
  } catch (error) {
    if (store) await closeFolder({ store, releases });
    throw stateFolderError(state, error);
  }
}

function closeFolder({ store, releases }: StateFolder): Promise<void> {
  store.close();
  return releases.close();
}

export type TokenStore = Pick<Store, 'tokens' | 'transaction' | 'sync' | 'close'>;

/** Opens the access tokens of a state folder. They are stored there even when the runs are on Temporal. */
export function openTokens(state: string, addon: () => string): TokenStore {
  loadSqlite(addon);
  let store: Store | undefined;
  try {
    store = new Store(resolve(state));
    store.prepare();
    return store;
  } catch (error) {
    store?.close();
    throw stateFolderError(state, error);
  }
}
