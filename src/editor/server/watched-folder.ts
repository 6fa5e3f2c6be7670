import { type FSWatcher, watch } from 'node:fs';
import { folderTree } from '../../source/folder-tree.ts';
import type { SourceTree } from '../../source/tree.ts';

/**
 * A catalog on disk, read once and kept until a folder that was looked into changes. It watches by itself, since
 * several editors do not. A watcher is set before its folder is read, so no change falls between the two.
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
    this.#tree ??= remembering(folderTree(this.root, (folder) => this.#watch(folder)));
    return this.#tree;
  }

  /** Drops all that was read, and stops watching until it is read again. */
  forget(): void {
    for (const watcher of this.#watchers.values()) watcher?.close();
    this.#watchers.clear();
    this.#tree = undefined;
  }

  #watch(folder: string): void {
    if (this.#watchers.has(folder)) return;
    const changed = (): void => {
      this.forget();
      this.onChange();
    };
    try {
      this.#watchers.set(folder, watch(folder, { persistent: false }, changed).on('error', changed));
    } catch (error) {
      // The system may be out of watchers. A save in the editor is still seen.
      this.#watchers.set(folder, undefined);
      this.log(error);
    }
  }
}

function remembering(tree: SourceTree): SourceTree {
  const once = <T>(get: (path: string) => T): ((path: string) => T) => {
    const known = new Map<string, T>();
    return (path) => (known.has(path) ? known : known.set(path, get(path))).get(path) as T;
  };
  return { ...tree, list: once(tree.list), read: once(tree.read) };
}
