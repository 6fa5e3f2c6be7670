import { resolve } from 'node:path';
import type { Plan } from '../../plan/plan.ts';
import type { ActivationOptions } from '../core/releases/deployment.ts';
import type { ReleaseInstaller } from '../core/releases/install.ts';
import { ReleaseCache, type ReleaseOptions } from '../core/releases/release.ts';
import type { Runtime } from '../core/runtime.ts';
import { loadSqlite } from '../core/sqlite.ts';
import { maskLog, withMasking } from '../observe/masking.ts';
import { readTraceSettings } from '../observe/traces/settings.ts';
import { type ActivationResult, activate, loadActiveRelease } from './activation.ts';
import { holdRelease } from './release-cleanup.ts';
import { type EmbeddedMode, EmbeddedRuntime } from './runtime.ts';
import type { ActiveDeployment } from './store/deployments.ts';
import { stateFolderError } from './store/folder.ts';
import { Store } from './store/store.ts';

export interface EmbeddedOptions extends ReleaseOptions {
  state: string;
  /** Keeps the release that new runs begin on. Without it, runs can be moved on but not started. */
  release?: ReleaseInstaller;
}

export interface StateFolder {
  store: Store;
  releases: ReleaseCache;
}

/** A state folder that a process serves. Closing the runtime closes it all. */
export interface ServedFolder extends StateFolder {
  /** Starts runs on the active release, and takes up by itself those that are due or have lost their owner. */
  runtime: Runtime;
  /** As it is at this moment, whichever process deployed it. Refuses if there is none. */
  active(): ActiveDeployment & { plan: Plan };
  planOf(release: string): Plan;
  activate(keep: ReleaseInstaller, how: ActivationOptions): Promise<ActivationResult>;
}

/** The runtime on a state folder, which is made if it is not there. */
export function openEmbedded(options: EmbeddedOptions): Promise<Runtime> {
  return openFolder(options, async (folder) => {
    const hold = options.release && (await holdRelease(folder.store, options.release));
    try {
      if (hold) folder.releases.get(hold.build.release).tools.warm();
      return await createRuntime(folder, options, { hold });
    } catch (error) {
      hold?.letGo();
      throw error;
    }
  });
}

export function openServedFolder(options: Omit<EmbeddedOptions, 'release'>): Promise<ServedFolder> {
  return openFolder(options, async ({ store, releases }) => ({
    store,
    releases,
    runtime: await createRuntime({ store, releases }, options, { serving: (text) => options.log({ text }) }),
    active() {
      const { active, release } = loadActiveRelease(store, releases);
      return { ...active, plan: release.plan };
    },
    planOf: (id) => releases.planOf(id),
    activate: (keep, how) => activate(store, releases, keep, how),
  }));
}

/** For work on a state folder that moves no run. */
export function withFolder<T>(options: EmbeddedOptions, work: (folder: StateFolder) => Promise<T>): Promise<T> {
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

/** The tokens of a state folder, which is made if it is not there. They stay there whatever keeps the runs. */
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
