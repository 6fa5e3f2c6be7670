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
import { type LoadedRelease, ReleaseCache, type ReleaseExtent } from '../../runtime/core/releases/release.ts';
import { smokeTestRelease } from '../../runtime/core/releases/smoke-test.ts';
import { maskLog } from '../../runtime/observe/masking.ts';
import type { BlobStore } from './blob-store.ts';

type PackedFiles = [path: string, mode: number, base64: string][];

const BLOB_NAMES = { plan: (id: string) => `plan/${id}`, whole: (id: string) => `release/${id}` };

/** A rate coordinator keeps the time of each call in its window, so the number of calls is limited. */
const MAX_RATE_CALLS = 100_000;

/**
 * The releases of a namespace. They are stored in it as blobs, so that any worker can continue any run. A process
 * unpacks those that it needs into a temporary folder, where each is checked against its id.
 */
export class ClusterReleases {
  readonly #blobs: BlobStore;
  readonly #folder = mkdtempSync(join(tmpdir(), 'tenon-'));
  readonly #local: ReleaseCache;
  readonly #fetched = new Map<string, Promise<void>>();
  readonly #inUse = new Set<{ id: string }>();

  constructor(blobs: BlobStore, log: (entry: LogEntry) => void, reveal: boolean | undefined) {
    this.#blobs = blobs;
    this.#local = new ReleaseCache(this.#folder, (entry, plan) => log(reveal ? entry : maskLog(plan, entry)));
  }

  /** Installs a release locally, and throws if it could not work on Temporal. Nothing is stored in Temporal. */
  async install(install: ReleaseInstaller): Promise<{ build: ReleaseBuild; release: LoadedRelease }> {
    const build = await install(this.#folder);
    const release = await smokeTestRelease(this.#local, build.release);
    requireTemporalLimits(release.plan);
    return { build, release };
  }

  /** Stores a release in Temporal. Call `install` for it first. */
  async publish(id: string): Promise<void> {
    const installed = releaseFolder(this.#folder, id);
    const { files }: Manifest = JSON.parse(readFileSync(join(installed, MANIFEST_FILE), 'utf8'));
    const pack = (paths: string[]): PackedFiles =>
      [MANIFEST_FILE, ...paths].map((path) => [
        path,
        statSync(join(installed, path)).mode,
        readFileSync(join(installed, path), 'base64'),
      ]);
    await this.#blobs.put(BLOB_NAMES.whole(id), () =>
      pack(Object.keys(files).filter((path) => !isExcludedFromId(path))),
    );
    await this.#blobs.put(BLOB_NAMES.plan(id), () => pack([SNAPSHOT_FILE]));
  }

  async load(id: string, extent: ReleaseExtent): Promise<LoadedRelease> {
    const blobName = BLOB_NAMES[extent](id);
    const fetching = this.#fetched.get(blobName) ?? this.#fetch(id, extent);
    this.#fetched.set(blobName, fetching);
    await fetching.catch((error) => {
      this.#fetched.delete(blobName);
      throw error;
    });
    return this.#local.get(id, extent);
  }

  /** Returns the plan of a release that has been loaded. */
  readonly planOf = (id: string): Plan => this.#local.planOf(id);

  async using<T>(id: string, work: (release: LoadedRelease) => Promise<T>): Promise<T> {
    const use = { id };
    this.#inUse.add(use);
    try {
      return await work(await this.load(id, 'whole'));
    } finally {
      this.#inUse.delete(use);
    }
  }

  /** Frees the handlers of the releases that nobody has asked for since the last call. */
  unload(): Promise<void> {
    return this.#local.unload(new Set([...this.#inUse].map(({ id }) => id)));
  }

  async close(): Promise<void> {
    await this.#local.close();
    rmSync(this.#folder, { recursive: true, force: true });
  }

  async #fetch(id: string, extent: ReleaseExtent): Promise<void> {
    if (existsSync(releaseFolder(this.#folder, id))) return;
    const packed = /^[\da-f]{64}$/.test(id) && (await this.#blobs.get<PackedFiles>(BLOB_NAMES[extent](id)));
    if (!packed) throw new Refusal('unknown', `Temporal does not have the release ${id}.`);
    const folder = (extent === 'plan' ? planFolder : releaseFolder)(this.#folder, id);
    for (const [path, mode, content] of packed) {
      if (path.split(/[/\\]/).includes('..')) throw new Error(`${path} lies outside the release ${id}.`);
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content, { encoding: 'base64', mode: mode & 0o700 });
    }
  }
}

/** Throws if a release exceeds one of Temporal's limits. */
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
