// The compiler's cache folder in the user's home, and the cache of parsed YAML that is kept there.
import { hash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { Json } from '../../expr/value.ts';
import { isInside } from '../../source/paths.ts';
import { foldersUpFrom } from '../../source/root.ts';
import type { ParseCache } from '../parse/reader.ts';

const MAX_ENTRIES = 200;
const MAX_BYTES = 256 * 1024 * 1024;
const ENTRY_NAME = /^[0-9a-f]{64}\./;

/**
 * The cache entries of one catalog for one build of Tenon. Any failure to read or write an entry counts as a cache
 * miss.
 */
export class CacheStore {
  private constructor(
    private readonly folder: string,
    private readonly prefix: string,
    /** Identifies the exact build of Tenon and the version of Node that runs it. */
    readonly toolchain: string,
  ) {}

  /** Returns undefined if there is no cache that can be trusted. */
  static open(catalog: string): CacheStore | undefined {
    return tryOrUndefined(() => {
      // The package's build writes `build-id`. When Tenon runs from source the file is missing, and nothing is cached.
      const toolchain = `${fs.readFileSync(new URL('build-id', import.meta.url), 'utf8')} ${process.version}`;
      const folder = trustedCacheFolder(catalog, 'compile');
      return folder === undefined ? undefined : new CacheStore(folder, hash('sha256', catalog), toolchain);
    });
  }

  read(name: string): string | undefined {
    return tryOrUndefined(() => {
      const entry = fs.readFileSync(this.#pathOf(name));
      const body = entry.subarray(entry.indexOf('\n') + 1);
      return entry.toString('utf8', 0, entry.length - body.length) === this.#headerFor(body)
        ? body.toString()
        : undefined;
    });
  }

  write(name: string, text: string): void {
    tryOrUndefined(() => {
      const body = Buffer.from(text);
      const temporary = this.#pathOf(randomUUID());
      fs.writeFileSync(temporary, Buffer.concat([Buffer.from(this.#headerFor(body)), body]), { mode: 0o600 });
      fs.renameSync(temporary, this.#pathOf(name));
    });
    tryOrUndefined(() => this.#prune());
  }

  #pathOf(name: string): string {
    return join(this.folder, `${this.prefix}.${name}`);
  }

  #headerFor(body: Buffer): string {
    return `${this.toolchain} ${hash('sha256', body)}\n`;
  }

  /** Removes the oldest entries until the folder is within its limits. */
  #prune(): void {
    const entries = fs.readdirSync(this.folder).flatMap((name) => {
      const stats = ENTRY_NAME.test(name) && fs.statSync(join(this.folder, name), { throwIfNoEntry: false });
      return stats ? { name, stats } : [];
    });
    let bytes = 0;
    for (const [index, { name, stats }] of entries.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs).entries()) {
      bytes += stats.size;
      if (index >= MAX_ENTRIES || bytes > MAX_BYTES) fs.rmSync(join(this.folder, name), { force: true });
    }
  }
}

/**
 * Makes a folder in the user's cache, and returns it unless someone else could have filled it. For example, a cache
 * inside the repository could have come with a pull request.
 */
export function trustedCacheFolder(catalog: string, name: string): string | undefined {
  return tryOrUndefined(() => {
    const { XDG_CACHE_HOME: given = '' } = process.env;
    const folder = join(isAbsolute(given) ? given : join(homedir(), '.cache'), 'tenon', name);
    const repository = foldersUpFrom(catalog).findLast((one) => fs.existsSync(join(one, '.git'))) ?? catalog;
    const isInRepository = (path: string): boolean =>
      fs.existsSync(path) && isInside(repository, fs.realpathSync.native(path));
    if (foldersUpFrom(folder).some(isInRepository)) return undefined;
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const { uid, mode } = fs.statSync(folder);
    if (process.getuid && (uid !== process.getuid() || (mode & 0o022) !== 0)) return undefined;
    return folder;
  });
}

export function tryOrUndefined<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

const PARSED_ENTRY = 'values';

/** The values of parsed YAML files, stored one a line under the hash of their text. */
export class StoredParseCache implements ParseCache {
  #stored: Map<string, string> | undefined;
  readonly #used = new Map<string, string>();
  #hasNew = false;

  /** The first `lookupsToSkip` lookups miss without loading the entry, which is large. */
  constructor(
    private readonly store?: CacheStore,
    private lookupsToSkip = 0,
  ) {}

  get(text: string): Json | undefined {
    if (this.lookupsToSkip-- > 0) return undefined;
    this.#stored ??= this.#load();
    const key = hash('sha256', text, 'base64');
    const json = this.#stored.get(key) ?? this.#used.get(key);
    if (json === undefined) return undefined;
    this.#used.set(key, json);
    return JSON.parse(json);
  }

  set(text: string, value: Json): void {
    this.#used.set(hash('sha256', text, 'base64'), JSON.stringify(value));
    this.#hasNew = true;
  }

  /** Stores only the files that were asked for, so that the entry does not grow with every edit. */
  save(): void {
    if (!this.#hasNew) return;
    this.store?.write(PARSED_ENTRY, Array.from(this.#used, ([key, json]) => `${key} ${json}`).join('\n'));
  }

  #load(): Map<string, string> {
    const stored = new Map<string, string>();
    for (const line of this.store?.read(PARSED_ENTRY)?.split('\n') ?? []) {
      const space = line.indexOf(' ');
      stored.set(line.slice(0, space), line.slice(space + 1));
    }
    return stored;
  }
}
