import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Plan } from '../../../plan/plan.ts';
import { BUNDLE_FILE, isExcludedFromId, SNAPSHOT_FILE } from '../../../plan/release.ts';
import type { LogEntry, ReleaseLocation } from '../../calls/context.ts';
import { createToolRunner, type ToolRunner } from '../../tools/runner.ts';
import { planFolder, releaseFolder } from './install.ts';
import { Snapshot } from './snapshot.ts';
import { verifyRelease } from './verify.ts';

/** What either host needs in order to load releases and to call their tools. */
export interface ReleaseOptions {
  /** Returns the path of the SQLite addon, for a Node that has no SQLite of its own. */
  addon(): string;
  log(entry: LogEntry): void;
  /** Leaves sensitive data in what tools print. */
  reveal?: boolean;
}

type Log = (entry: LogEntry, plan: Plan) => void;
/** Runs that have ended need only their plan, which outlasts the rest of a release. */
export type ReleaseExtent = 'whole' | 'plan';

/** A kept release in use. This process's engine interprets its plan; its bundle serves only as a worker. */
export class Release {
  readonly id: string;
  readonly plan: Plan;
  readonly snapshot: Snapshot;
  readonly isWhole: boolean;
  readonly location: ReleaseLocation;
  readonly #log: Log;
  #tools: ToolRunner | undefined;

  constructor(state: string, id: string, need: ReleaseExtent, log: Log) {
    const [kept, planOnly] = [releaseFolder(state, id), planFolder(state, id)];
    try {
      verifyRelease(kept, { id, has: (path) => !isExcludedFromId(path) });
      this.isWhole = true;
    } catch (error) {
      if (need === 'whole' || existsSync(kept) || !existsSync(planOnly)) throw error;
      verifyRelease(planOnly, { id, has: (path) => path === SNAPSHOT_FILE });
      this.isWhole = false;
    }
    this.id = id;
    this.snapshot = new Snapshot(kept, planOnly);
    this.plan = this.snapshot.plan;
    this.location = { directory: kept, url: pathToFileURL(join(kept, BUNDLE_FILE)).href };
    this.#log = log;
  }

  get tools(): ToolRunner {
    this.#tools ??= createToolRunner(this.location, {
      limits: this.plan.settings.limits,
      servers: this.plan.settings.servers,
      secrets: this.snapshot.secrets(),
      log: (entry) => this.#log(entry, this.plan),
    });
    return this.#tools;
  }

  async close(): Promise<void> {
    this.snapshot.close();
    await this.#tools?.close();
  }
}

/** The kept releases of a state folder, each loaded when a run first needs it. */
export class ReleaseCache {
  readonly #state: string;
  readonly #log: Log;
  readonly #loaded = new Map<string, Release>();
  readonly #asked = new Set<string>();

  constructor(state: string, log: Log) {
    this.#state = state;
    this.#log = log;
  }

  get(id: string, need: ReleaseExtent = 'whole'): Release {
    this.#asked.add(id);
    const loaded = this.#loaded.get(id);
    if (loaded && (loaded.isWhole || need === 'plan')) return loaded;
    const release = new Release(this.#state, id, need, this.#log);
    loaded?.snapshot.close();
    this.#loaded.set(id, release);
    return release;
  }

  planOf(id: string): Plan {
    return this.get(id, 'plan').plan;
  }

  /** Frees the worker and the plan of each release that is not busy, and was not asked for since the last call. */
  async unload(busy: Set<string | undefined>): Promise<void> {
    const idle = [...this.#loaded.values()].filter(({ id }) => !busy.has(id) && !this.#asked.has(id));
    this.#asked.clear();
    for (const { id } of idle) this.#loaded.delete(id);
    await Promise.all(idle.map((release) => release.close()));
  }

  close(): Promise<void> {
    this.#asked.clear();
    return this.unload(new Set());
  }
}
