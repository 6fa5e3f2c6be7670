import { hash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import type { SourceTree } from '../../source/tree.ts';

type States = [path: string, state: string][];

/** Everything that a compilation looked at, whether it was there or not, each with a hash of what it found. */
export interface Inputs {
  folders: States;
  files: States;
  /** Absolute paths that were read past the tree, such as those of npm packages. */
  outside: States;
}

const ofListing = (paths: string[]): string => hash('sha256', paths.join('\0'), 'base64');
const ofContent = (content: Buffer | undefined): string => (content ? hash('sha256', content, 'base64') : 'missing');

/** A tree that notes what is read from it, as it was at that moment. */
export class RecordingTree implements SourceTree {
  readonly directory: string;
  readonly onDisk: boolean;
  /** The files that were read more than once. */
  readonly reread = new Set<string>();
  readonly #folders = new Map<string, string>();
  readonly #files = new Map<string, string>();
  readonly #outside = new Map<string, string>();
  /** Cleared when something cannot be read, or reads differently a second time. */
  #isSteady = true;

  constructor(private readonly tree: SourceTree) {
    this.directory = tree.directory;
    this.onDisk = tree.onDisk;
  }

  list(folder: string): string[] {
    return this.#record(this.#folders, folder, () => this.tree.list(folder), ofListing);
  }

  read(path: string): Buffer | undefined {
    if (this.#files.has(path)) this.reread.add(path);
    return this.#record(this.#files, path, () => this.tree.read(path), ofContent);
  }

  /** What was read, and these paths outside the tree. Undefined if no hashes could stand for it. */
  inputs(outside: string[] = []): Inputs | undefined {
    for (const path of outside) this.#outside.set(path, ofOutside(path));
    if (!this.#isSteady) return undefined;
    return { folders: [...this.#folders], files: [...this.#files], outside: [...this.#outside] };
  }

  /** The files that read differently now. Undefined if a listing or an outside path does. It throws if one cannot be read. */
  editedSince({ folders, files, outside }: Inputs): string[] | undefined {
    const differing = (earlier: States, now: Map<string, string>, look: (path: string) => unknown): string[] =>
      earlier.flatMap(([path, state]) => {
        if (!now.has(path)) look(path);
        return now.get(path) === state ? [] : path;
      });
    if (differing(folders, this.#folders, (folder) => this.list(folder)).length > 0) return undefined;
    if (differing(outside, this.#outside, (path) => this.#outside.set(path, ofOutside(path))).length > 0)
      return undefined;
    return differing(files, this.#files, (file) => this.read(file));
  }

  #record<T>(states: Map<string, string>, path: string, get: () => T, stateOf: (found: T) => string): T {
    try {
      const found = get();
      const state = stateOf(found);
      if ((states.get(path) ?? state) !== state) this.#isSteady = false;
      states.set(path, state);
      return found;
    } catch (error) {
      this.#isSteady = false;
      throw error;
    }
  }
}

/** Outside paths are hashed only after they were used, so the hash is worthless if one changed in between. */
export function changedSince(time: number, outside: string[]): boolean {
  return outside.some((path) => existsSync(path) && statSync(path).ctimeMs >= time);
}

function ofOutside(path: string): string {
  const stats = existsSync(path) && statSync(path);
  if (!stats) return ofContent(undefined);
  const content = stats.isFile() ? ofContent(readFileSync(path)) : ofListing(readdirSync(path).sort());
  return `${realpathSync.native(path)} ${content}`;
}
