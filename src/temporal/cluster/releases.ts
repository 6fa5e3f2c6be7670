import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Plan } from '../../plan/plan.ts';
import { isExcludedFromId, MANIFEST_FILE, type Manifest, SNAPSHOT_FILE } from '../../plan/release.ts';
import type { LogEntry } from '../../runtime/calls/context.ts';
import { maskLog } from '../../runtime/masking/views.ts';
import { Refusal } from '../../runtime/refusal.ts';
import { type Build, type Keep, keptFolder, planFolder } from '../../runtime/releases/keep.ts';
import { type Need, type Release, Releases } from '../../runtime/releases/release.ts';
import { tryRelease } from '../../runtime/releases/trial.ts';
import { requirePortable } from './portable.ts';
import type { Shelves } from './shelves.ts';

type Packed = [path: string, mode: number, base64: string][];

const SHELF_OF = { plan: (id: string) => `plan/${id}`, whole: (id: string) => `release/${id}` };

/**
 * The releases of a namespace. They are kept in it, so that any worker can go on with any run. A process unpacks those
 * that it needs into a folder of its own, where each is checked against its id.
 */
export class SharedReleases {
  readonly #shelves: Shelves;
  readonly #folder = mkdtempSync(join(tmpdir(), 'tenon-'));
  readonly #local: Releases;
  readonly #fetched = new Map<string, Promise<void>>();
  readonly #busy = new Set<{ id: string }>();

  constructor(shelves: Shelves, log: (entry: LogEntry) => void, reveal: boolean | undefined) {
    this.#shelves = shelves;
    this.#local = new Releases(this.#folder, (entry, plan) => log(reveal ? entry : maskLog(plan, entry)));
  }

  /** Refuses a release that could not work. Nothing is put into Temporal. */
  async admit(keep: Keep): Promise<{ build: Build; release: Release }> {
    const build = await keep(this.#folder);
    const release = await tryRelease(this.#local, build.release);
    requirePortable(release.plan);
    return { build, release };
  }

  /** For a release that was admitted. */
  async publish(id: string): Promise<void> {
    const kept = keptFolder(this.#folder, id);
    const { files }: Manifest = JSON.parse(readFileSync(join(kept, MANIFEST_FILE), 'utf8'));
    const pack = (paths: string[]): Packed =>
      [MANIFEST_FILE, ...paths].map((path) => [
        path,
        statSync(join(kept, path)).mode,
        readFileSync(join(kept, path), 'base64'),
      ]);
    await this.#shelves.put(SHELF_OF.whole(id), () =>
      pack(Object.keys(files).filter((path) => !isExcludedFromId(path))),
    );
    await this.#shelves.put(SHELF_OF.plan(id), () => pack([SNAPSHOT_FILE]));
  }

  async load(id: string, need: Need): Promise<Release> {
    const shelf = SHELF_OF[need](id);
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

  async #fetch(id: string, need: Need): Promise<void> {
    if (existsSync(keptFolder(this.#folder, id))) return;
    const packed = /^[\da-f]{64}$/.test(id) && (await this.#shelves.get<Packed>(SHELF_OF[need](id)));
    if (!packed) throw new Refusal('unknown', `Temporal does not have the release ${id}.`);
    const folder = (need === 'plan' ? planFolder : keptFolder)(this.#folder, id);
    for (const [path, mode, content] of packed) {
      if (path.split(/[/\\]/).includes('..')) throw new Error(`${path} lies outside the release ${id}.`);
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content, { encoding: 'base64', mode: mode & 0o700 });
    }
  }
}
