// Caches a catalog's files on disk for the language server, and watches them for changes.
import { type FSWatcher, watch } from 'node:fs';
import { folderTree } from '../../source/folder-tree.ts';
import type { SourceTree } from '../../source/tree.ts';

/**
 * Files are read once and cached until one of the folders that were read changes. The server watches the folders
 * itself, because several editors do not. A watcher is started before its folder is read, so that no change is missed.
 */
export class WatchedFolder {
  readonly #watchers = new Map<string, FSWatcher | undefined>();
  #tree: SourceTree | undefined;

  constructor(
    private readonly root: string,
    private readonly onChange: () => void,
    private readonly log: (error: unknown) => void,
  ) {}

  get tree(): SourceTree {
    this.#tree ??= withCache(folderTree(this.root, (folder) => this.#watch(folder)));
    return this.#tree;
  }

  /** Clears the cache, and stops watching until the files are read again. */
  clear(): void {
    for (const watcher of this.#watchers.values()) watcher?.close();
    this.#watchers.clear();
    this.#tree = undefined;
  }

  #watch(folder: string): void {
    if (this.#watchers.has(folder)) return;
    const changed = (): void => {
      this.clear();
      this.onChange();
    };
    try {
      this.#watchers.set(folder, watch(folder, { persistent: false }, changed).on('error', changed));
    } catch (error) {
      // The system may have run out of watchers. A save in the editor is still noticed.
      this.#watchers.set(folder, undefined);
      this.log(error);
    }
  }
}

function withCache(tree: SourceTree): SourceTree {
  const memoize = <T>(get: (path: string) => T): ((path: string) => T) => {
    const known = new Map<string, T>();
    return (path) => (known.has(path) ? known : known.set(path, get(path))).get(path) as T;
  };
  return { ...tree, list: memoize(tree.list), read: memoize(tree.read) };
}
