import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Plan } from '../../plan/plan.ts';
import { isExcludedFromId, MANIFEST_FILE, type Manifest, SNAPSHOT_FILE } from '../../plan/release.ts';
import { DEFAULT_LIMITS } from '../../plan/settings.ts';
import { UserError } from '../../plan/user-error.ts';
import type { LogEntry } from '../../runtime/calls/context.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import {
  planFolder,
  type ReleaseBuild,
  type ReleaseInstaller,
  releaseFolder,
} from '../../runtime/core/releases/install.ts';
import { type Release, ReleaseCache, type ReleaseExtent } from '../../runtime/core/releases/release.ts';
import { smokeTestRelease } from '../../runtime/core/releases/smoke-test.ts';
import { maskLog } from '../../runtime/observe/masking.ts';
import type { BlobStore } from './blob-store.ts';

type PackedFiles = [path: string, mode: number, base64: string][];

const BLOB_NAMES = { plan: (id: string) => `plan/${id}`, whole: (id: string) => `release/${id}` };

/**
 * The releases of a namespace. They are kept in it, so that any worker can go on with any run. A process unpacks those
 * that it needs into a folder of its own, where each is checked against its id.
 */
export class ClusterReleases {
  readonly #shelves: BlobStore;
  readonly #folder = mkdtempSync(join(tmpdir(), 'tenon-'));
  readonly #local: ReleaseCache;
  readonly #fetched = new Map<string, Promise<void>>();
  readonly #busy = new Set<{ id: string }>();

  constructor(shelves: BlobStore, log: (entry: LogEntry) => void, reveal: boolean | undefined) {
    this.#shelves = shelves;
    this.#local = new ReleaseCache(this.#folder, (entry, plan) => log(reveal ? entry : maskLog(plan, entry)));
  }

  /** Refuses a release that could not work. Nothing is put into Temporal. */
  async admit(keep: ReleaseInstaller): Promise<{ build: ReleaseBuild; release: Release }> {
    const build = await keep(this.#folder);
    const release = await smokeTestRelease(this.#local, build.release);
    requireTemporalLimits(release.plan);
    return { build, release };
  }

  /** For a release that was admitted. */
  async publish(id: string): Promise<void> {
    const kept = releaseFolder(this.#folder, id);
    const { files }: Manifest = JSON.parse(readFileSync(join(kept, MANIFEST_FILE), 'utf8'));
    const pack = (paths: string[]): PackedFiles =>
      [MANIFEST_FILE, ...paths].map((path) => [
        path,
        statSync(join(kept, path)).mode,
        readFileSync(join(kept, path), 'base64'),
      ]);
    await this.#shelves.put(BLOB_NAMES.whole(id), () =>
      pack(Object.keys(files).filter((path) => !isExcludedFromId(path))),
    );
    await this.#shelves.put(BLOB_NAMES.plan(id), () => pack([SNAPSHOT_FILE]));
  }

  async load(id: string, need: ReleaseExtent): Promise<Release> {
    const shelf = BLOB_NAMES[need](id);
    const fetching = this.#fetched.get(shelf) ?? this.#fetch(id, need);
    this.#fetched.set(shelf, fetching);
    await fetching.catch((error) => {
      this.#fetched.delete(shelf);
      throw error;
    });
    return this.#local.get(id, need);
  }

  /** Only for one that was loaded. */
  readonly planOf = (id: string): Plan => this.#local.planOf(id);

  async using<T>(id: string, work: (release: Release) => Promise<T>): Promise<T> {
    const use = { id };
    this.#busy.add(use);
    try {
      return await work(await this.load(id, 'whole'));
    } finally {
      this.#busy.delete(use);
    }
  }

  /** Frees the handlers of the releases that nobody has asked for since the last call. */
  unload(): Promise<void> {
    return this.#local.unload(new Set([...this.#busy].map(({ id }) => id)));
  }

  async close(): Promise<void> {
    await this.#local.close();
    rmSync(this.#folder, { recursive: true, force: true });
  }

  async #fetch(id: string, need: ReleaseExtent): Promise<void> {
    if (existsSync(releaseFolder(this.#folder, id))) return;
    const packed = /^[\da-f]{64}$/.test(id) && (await this.#shelves.get<PackedFiles>(BLOB_NAMES[need](id)));
    if (!packed) throw new Refusal('unknown', `Temporal does not have the release ${id}.`);
    const folder = (need === 'plan' ? planFolder : releaseFolder)(this.#folder, id);
    for (const [path, mode, content] of packed) {
      if (path.split(/[/\\]/).includes('..')) throw new Error(`${path} lies outside the release ${id}.`);
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content, { encoding: 'base64', mode: mode & 0o700 });
    }
  }
}

/** A rate's desk remembers the time of each call in its stretch. */
const MAX_RATE_CALLS = 100_000;

/** Refuses a release that asks for what Temporal cannot give. */
export function requireTemporalLimits(plan: Plan): void {
  const problems = plan.definitions().flatMap((each) => {
    const calls = (each.kind === 'tool' && each.rate?.calls) || 0;
    return calls > MAX_RATE_CALLS
      ? `The rate of tool ${each.name} counts ${calls} calls, and the most is ${MAX_RATE_CALLS}. Give it for a shorter time.`
      : [];
  });
  if (plan.settings.limits.valueBytes > DEFAULT_LIMITS.valueBytes) {
    problems.push(
      'tenon.yaml raises limits.value_bytes, and no input or result can pass 2 MB. Pass references to large data.',
    );
  }
  if (problems.length > 0) throw new UserError(['This release cannot work on Temporal:', ...problems].join('\n  '));
}
