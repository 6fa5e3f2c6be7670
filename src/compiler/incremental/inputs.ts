// Records which files a compilation reads, so that a later one can tell whether any of them has changed.
import { hash, randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import type { SourceTree } from '../../source/tree.ts';

/** `outside` is for absolute paths that are read without the tree, such as the files of npm packages. */
type InputKind = 'folders' | 'outside' | 'files';
const INPUT_KINDS: InputKind[] = ['folders', 'outside', 'files'];

/** Every path that a compilation looked at, whether it existed or not, with a stamp of what was there. */
export type RecordedInputs = Record<InputKind, [path: string, stamp: string][]>;

const hashListing = (paths: string[]): string => hash('sha256', paths.join('\0'), 'base64');
const hashContent = (bytes: Buffer | undefined): string => (bytes ? hash('sha256', bytes, 'base64') : 'missing');
const newStamps = (): Record<InputKind, Map<string, string>> => ({
  folders: new Map(),
  outside: new Map(),
  files: new Map(),
});

/** Wraps a source tree for one compilation. A stamp is a short text that differs whenever a path's content does. */
export class InputRecorder implements SourceTree {
  readonly directory: string;
  readonly onDisk: boolean;
  /** Set if a path changed during the compilation. Its results must then not be cached. */
  hasConcurrentChange = false;
  #hasUnreadable = false;
  readonly #startedAt = Date.now();
  /** The stamps that were worked out, by `matches` too. */
  readonly #known = newStamps();
  /** The stamps that the compilation asked for. */
  readonly #used = newStamps();
  /** A file is usually read right after it is stamped, so the last one is kept. */
  #lastFile: { path: string; bytes: Buffer | undefined } | undefined;
  readonly #listings = new Map<string, string[]>();

  /** With `'metadata'`, packages are not read, because they are too large to hash on each keystroke. */
  constructor(
    private readonly tree: SourceTree,
    private readonly stampOutsideBy: 'content' | 'metadata' = 'content',
  ) {
    this.directory = tree.directory;
    this.onDisk = tree.onDisk;
  }

  list(folder: string): string[] {
    const listing = this.#listings.get(folder) ?? this.tree.list(folder);
    this.#listings.set(folder, listing);
    return listing;
  }

  read(path: string): Buffer | undefined {
    if (this.#lastFile?.path === path) return this.#lastFile.bytes;
    const bytes = this.tree.read(path);
    const stamp = hashContent(bytes);
    if ((this.#known.files.get(path) ?? stamp) !== stamp) this.hasConcurrentChange = true;
    this.#known.files.set(path, stamp);
    this.#lastFile = { path, bytes };
    return bytes;
  }

  /** Returns a path's stamp and records the path as an input. A path that cannot be read gets a random stamp. */
  stamp(kind: InputKind, path: string): string {
    const stamp = this.#currentStamp(kind, path);
    if (stamp === undefined) this.#hasUnreadable = true;
    else this.#used[kind].set(path, stamp);
    return stamp ?? randomUUID();
  }

  /** Tells whether every path is still as an earlier compilation found it. */
  matches(earlier: RecordedInputs): boolean {
    return INPUT_KINDS.every((kind) => earlier[kind].every(([path, was]) => this.#currentStamp(kind, path) === was));
  }

  /** Returns the recorded inputs, or undefined if they do not describe what the compilation saw. */
  recorded(): RecordedInputs | undefined {
    if (this.hasConcurrentChange || this.#hasUnreadable) return undefined;
    const { folders, outside, files } = this.#used;
    return { folders: [...folders], outside: [...outside], files: [...files] };
  }

  #currentStamp(kind: InputKind, path: string): string | undefined {
    const known = this.#known[kind];
    try {
      if (known.has(path)) return known.get(path);
      if (kind === 'files') this.read(path);
      else known.set(path, kind === 'folders' ? hashListing(this.list(path)) : this.#stampOutside(path));
      return known.get(path);
    } catch {
      // Whoever reads the path gets the same error, and reports it.
      return undefined;
    }
  }

  #stampOutside(path: string): string {
    const stats = existsSync(path) && statSync(path);
    if (!stats) return hashContent(undefined);
    // An outside path is stamped only after it was used, so a change in between would go unnoticed.
    if (stats.ctimeMs >= this.#startedAt) this.hasConcurrentChange = true;
    if (this.stampOutsideBy === 'metadata') return `${stats.ino} ${stats.ctimeMs}`;
    const content = stats.isFile() ? hashContent(readFileSync(path)) : hashListing(readdirSync(path).sort());
    return `${realpathSync.native(path)} ${content}`;
  }
}
