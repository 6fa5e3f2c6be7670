import { realpathSync } from 'node:fs';
import { posix } from 'node:path';
import { byCodeUnit } from '../expr/value.ts';
import { UserError } from '../plan/user-error.ts';
import { withRecordedPacks } from './pack-record.ts';
import { isIgnoredFolder, requireInside, resolveFrom } from './paths.ts';
import { gitIn, readBlobSync, readBlobs, resolveCommit } from './repository.ts';
import { type SourceTree, UnreadableFile } from './tree.ts';

export interface GitTree extends SourceTree {
  readonly commit: string;
}

interface Entry {
  type: 'file' | 'link' | 'submodule';
  id: string;
  size: number;
}

const TYPES: Record<string, Entry['type']> = { 120000: 'link', 160000: 'submodule' };
const MAX_LINKS = 40;
/**
 * A catalog may be the root of a large repository. Files beyond this total size are fetched only when they are read.
 */
const PRELOAD_BYTES = 128 * 1024 * 1024;

/**
 * Returns the source tree of the catalog's folder at a commit. It is empty if the commit has no such folder. The
 * working tree is not read.
 */
export async function gitTree(catalog: string, ref: string): Promise<GitTree> {
  const directory = realpathSync.native(catalog);
  const commit = await resolveCommit(directory, ref);
  const entries = parseListing(await gitIn(directory).raw(['ls-tree', '-r', '-z', '-l', '--end-of-options', commit]));
  const blobs = await readBlobs(directory, worthPreloading(entries));
  const folders = foldersOf(entries.keys());

  function contentOf(path: string, { id }: Entry): Buffer {
    try {
      return blobs.get(id) ?? readBlobSync(directory, id);
    } catch {
      // This is not an error in the catalog, so it must not look like one that a later commit has fixed.
      throw new UserError(
        `Git does not have the content of ${path} at "${ref}". Fetch it with \`git fetch --refetch\`.`,
      );
    }
  }

  /** Returns the path with every link in it resolved. */
  function follow(path: string, hops = { left: MAX_LINKS }, shown = path): string {
    if (path === '.' || folders.has(path)) return path;
    const real = posix.join(follow(posix.dirname(path), hops, shown), posix.basename(path));
    const entry = entries.get(real);
    if (entry?.type === 'submodule') throw new UnreadableFile(shown, 'it is in a submodule, which a ref does not hold');
    if (entry?.type !== 'link') return real;
    if (hops.left-- === 0) throw new UnreadableFile(shown, 'it is a link that leads back to itself');
    const target = resolveFrom(real, contentOf(shown, entry).toString());
    if (target === undefined) throw new UnreadableFile(shown, 'it is a link that leaves the catalog');
    const end = follow(target, hops, shown);
    if (!entries.has(end) && !folders.has(end)) throw new UnreadableFile(shown, 'it is a link to nothing');
    return end;
  }

  /** A broken link is listed as a file, so that it causes an error only if something reads it. */
  function followListed(path: string): string {
    try {
      return follow(path);
    } catch (error) {
      if (entries.get(path)?.type === 'link') return path;
      throw error;
    }
  }

  function collect(folder: string, real: string, ancestors: string[]): string[] {
    if (ancestors.includes(real)) throw new UnreadableFile(folder, 'it is a link to a folder that holds it');
    return [...(folders.get(real) ?? [])].flatMap((name) => {
      if (isIgnoredFolder(name)) return [];
      const [path, inner] = [posix.join(folder, name), followListed(posix.join(real, name))];
      return folders.has(inner) ? collect(path, inner, [...ancestors, real]) : [path];
    });
  }

  return withRecordedPacks<GitTree>({
    directory,
    onDisk: false,
    commit,
    list(folder) {
      const path = requireInside(folder);
      return collect(path, follow(path), []).sort(byCodeUnit);
    },
    read(path) {
      const entry = entries.get(follow(requireInside(path)));
      return entry && contentOf(path, entry);
    },
  });
}

function parseListing(listing: string): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  for (const [, mode = '', id = '', size, path = ''] of listing.matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]+)\0/g)) {
    if (path !== './') entries.set(path, { type: TYPES[mode] ?? 'file', id, size: Number(size) || 0 });
  }
  return entries;
}

/** Chooses the blobs to load up front. The smallest come first, because definitions and handlers are small. */
function worthPreloading(entries: Map<string, Entry>): string[] {
  const listed = [...entries].filter(
    ([path, { type }]) => type !== 'submodule' && !path.split('/').some(isIgnoredFolder),
  );
  const sizes = new Map(listed.map(([, { id, size }]) => [id, size]));
  let total = 0;
  return [...sizes]
    .sort(([, a], [, b]) => a - b)
    .flatMap(([id, size]) => {
      total += size;
      return total <= PRELOAD_BYTES ? [id] : [];
    });
}

/** Maps each folder to the names in it. */
function foldersOf(paths: Iterable<string>): Map<string, Set<string>> {
  const folders = new Map<string, Set<string>>();
  for (const file of paths) {
    for (let path = file; path !== '.'; path = posix.dirname(path)) {
      const names = folders.get(posix.dirname(path)) ?? new Set();
      folders.set(posix.dirname(path), names.add(posix.basename(path)));
    }
  }
  return folders;
}
