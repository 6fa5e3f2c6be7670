import { type Dirent, readdirSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { byCodeUnit } from '../expr/value.ts';
import { mountOf } from './mounts.ts';
import { isIgnoredFolder, isInside, requireInside } from './paths.ts';
import { type SourceTree, UnreadableFile } from './tree.ts';

/** What a path leads to after links are followed. */
interface Entry {
  real: string;
  type: Dirent | Stats;
}

/**
 * Returns the source tree of a catalog on disk. It lists each folder only once, so make a new tree to see new files.
 * Names are looked up in those listings, so that a path in the wrong letter case is missing on every system, and not
 * only on Linux. `onFolder` is called with each real folder before anything in it is read.
 */
export function folderTree(directory: string, onFolder?: (real: string) => void): SourceTree {
  const catalogTree = plainFolder(directory, onFolder);
  const mounted = new Map<string, SourceTree>();
  function locate(written: string): { tree: SourceTree; prefix: string; path: string } {
    const path = requireInside(written);
    const mount = mountOf(catalogTree.directory, path, onFolder);
    if (!mount) return { tree: catalogTree, prefix: '', path };
    if (!mounted.has(mount.root)) mounted.set(mount.root, plainFolder(mount.folder, onFolder));
    const prefix = `${mount.root}/`;
    return { tree: mounted.get(mount.root) as SourceTree, prefix, path: path.slice(prefix.length) || '.' };
  }
  function inTreeOf<T>(written: string, use: (located: ReturnType<typeof locate>) => T): T {
    const located = locate(written);
    try {
      return use(located);
    } catch (error) {
      throw error instanceof UnreadableFile ? new UnreadableFile(located.prefix + error.path, error.message) : error;
    }
  }
  return {
    ...catalogTree,
    list: (folder) => inTreeOf(folder, ({ tree, prefix, path }) => tree.list(path).map((file) => prefix + file)),
    read: (file) => inTreeOf(file, ({ tree, path }) => tree.read(path)),
  };
}

function plainFolder(directory: string, onFolder?: (real: string) => void): SourceTree {
  const root = realpathSync.native(resolve(directory));
  const listings = new Map<string, Map<string, Dirent>>();

  function entriesOf(real: string, path: string): Map<string, Dirent> {
    let entries = listings.get(real);
    if (!entries) {
      onFolder?.(real);
      const found = orUnreadable(path, () => readdirSync(real, { withFileTypes: true }));
      entries = new Map(found.map((entry) => [entry.name, entry]));
      listings.set(real, entries);
    }
    return entries;
  }

  function follow(link: string, path: string): Entry {
    const real = orUnreadable(path, () => realpathSync.native(link));
    if (!isInside(root, real)) throw new UnreadableFile(path, 'it is a link that leaves the catalog');
    onFolder?.(real === root ? root : dirname(real));
    return { real, type: orUnreadable(path, () => statSync(real)) };
  }

  const folders = new Map<string, Entry | undefined>([['.', { real: root, type: statSync(root) }]]);

  function find(path: string): Entry | undefined {
    if (path === '.') return folders.get(path);
    const slash = path.lastIndexOf('/');
    const parent = slash < 0 ? '.' : path.slice(0, slash);
    if (!folders.has(parent)) folders.set(parent, find(parent));
    const folder = folders.get(parent);
    const type = folder?.type.isDirectory() && entriesOf(folder.real, parent).get(path.slice(slash + 1));
    if (!folder || !type) return undefined;
    const real = folder.real + sep + type.name;
    return type.isSymbolicLink() ? follow(real, path) : { real, type };
  }

  function collect(folder: string, real: string, ancestors: string[], files: string[]): void {
    if (ancestors.includes(real)) throw new UnreadableFile(folder, 'it is a link to a folder that holds it');
    for (const [name, type] of entriesOf(real, folder)) {
      if (isIgnoredFolder(name)) continue;
      const path = folder === '.' ? name : `${folder}/${name}`;
      if (type.isDirectory()) collect(path, join(real, name), [...ancestors, real], files);
      else if (type.isSymbolicLink() && leadsToFolder(join(real, name))) {
        collect(path, follow(join(real, name), path).real, [...ancestors, real], files);
      } else files.push(path);
    }
  }

  return {
    directory: root,
    onDisk: true,
    list(path) {
      const entry = find(path);
      const files: string[] = [];
      if (entry?.type.isDirectory()) collect(path, entry.real, [], files);
      return files.sort(byCodeUnit);
    },
    read(path) {
      const entry = find(path);
      if (!entry || entry.type.isDirectory()) return undefined;
      // Reading a pipe or a device might never end.
      if (!entry.type.isFile()) throw new UnreadableFile(path, 'it is not a regular file');
      return orUnreadable(path, () => readFileSync(entry.real));
    },
  };
}

/** A broken link is listed as a file, so that it causes an error only if something reads it. */
function leadsToFolder(link: string): boolean {
  try {
    return statSync(link).isDirectory();
  } catch {
    return false;
  }
}

const REASONS: Record<string, string> = {
  EACCES: 'permission is denied',
  ENOENT: 'it is a link to nothing, or was removed just now',
  ELOOP: 'it is a link that leads back to itself',
};

function orUnreadable<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new UnreadableFile(path, REASONS[code] ?? message);
  }
}
