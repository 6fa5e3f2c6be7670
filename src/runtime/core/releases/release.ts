// Loads installed releases, and caches them while runs use them.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Plan } from '../../../plan/plan.ts';
import { BUNDLE_FILE, isExcludedFromId, SNAPSHOT_FILE } from '../../../plan/release.ts';
import type { LogEntry, ReleaseLocation } from '../../calls/context.ts';
import { Runners } from '../runners.ts';
import { planFolder, releaseFolder } from './install.ts';
import { Snapshot } from './snapshot.ts';
import { verifyRelease } from './verify.ts';

/** What either host needs in order to load releases and to call their tools. */
export interface HostOptions {
  /** Returns the path of the SQLite addon, for a Node that has no SQLite of its own. */
  addon(): string;
  log(entry: LogEntry): void;
  /** Leaves sensitive data in what tools print. */
  reveal?: boolean;
}

type Log = (entry: LogEntry, plan: Plan) => void;
/** How much of a release is needed. Runs that have ended need only the plan, which is kept longer than the rest. */
export type ReleaseExtent = 'whole' | 'plan';

/**
 * An installed release that has been loaded. This process's engine interprets its plan. Its bundle is used only to run
 * handlers.
 */
export class LoadedRelease {
  readonly id: string;
  readonly plan: Plan;
  readonly snapshot: Snapshot;
  /** False if only the plan and the manifest remain, so that the release can show runs but not continue them. */
  readonly isWhole: boolean;
  readonly location: ReleaseLocation;
  readonly #log: Log;
  #runners: Runners | undefined;

  constructor(state: string, id: string, extent: ReleaseExtent, log: Log) {
    const [installed, planOnly] = [releaseFolder(state, id), planFolder(state, id)];
    try {
      verifyRelease(installed, { id, has: (path) => !isExcludedFromId(path) });
      this.isWhole = true;
    } catch (error) {
      if (extent === 'whole' || existsSync(installed) || !existsSync(planOnly)) throw error;
      verifyRelease(planOnly, { id, has: (path) => path === SNAPSHOT_FILE });
      this.isWhole = false;
    }
    this.id = id;
    this.snapshot = new Snapshot(installed, planOnly);
    this.plan = this.snapshot.plan;
    this.location = { directory: installed, url: pathToFileURL(join(installed, BUNDLE_FILE)).href };
    this.#log = log;
  }

  get runners(): Runners {
    this.#runners ??= new Runners(this.location, {
      limits: this.plan.settings.limits,
      servers: this.plan.settings.servers,
      secrets: this.snapshot.secrets(),
      log: (entry) => this.#log(entry, this.plan),
    });
    return this.#runners;
  }

  async close(): Promise<void> {
    this.snapshot.close();
    await this.#runners?.close();
  }
}

/** The installed releases of a state folder. Each is loaded when a run first needs it. */
export class ReleaseCache {
  readonly #state: string;
  readonly #log: Log;
  readonly #loaded = new Map<string, LoadedRelease>();
  readonly #recentlyUsed = new Set<string>();

  constructor(state: string, log: Log) {
    this.#state = state;
    this.#log = log;
  }

  get(id: string, extent: ReleaseExtent = 'whole'): LoadedRelease {
    this.#recentlyUsed.add(id);
    const loaded = this.#loaded.get(id);
    if (loaded && (loaded.isWhole || extent === 'plan')) return loaded;
    const release = new LoadedRelease(this.#state, id, extent, this.#log);
    loaded?.snapshot.close();
    this.#loaded.set(id, release);
    return release;
  }

  planOf(id: string): Plan {
    return this.get(id, 'plan').plan;
  }

  /** Frees the worker and the plan of each release that is not busy and has not been used since the last call. */
  async unload(busy: Set<string | undefined>): Promise<void> {
    const idle = [...this.#loaded.values()].filter(({ id }) => !busy.has(id) && !this.#recentlyUsed.has(id));
    this.#recentlyUsed.clear();
    for (const { id } of idle) this.#loaded.delete(id);
    await Promise.all(idle.map((release) => release.close()));
  }

  close(): Promise<void> {
    this.#recentlyUsed.clear();
    return this.unload(new Set());
  }
}
