// A pack outside the catalog's folder is mounted at a path inside the catalog, which does not depend on how it is
// installed. An npm package is at `node_modules/NAME/…` wherever it really is, and the folder `../common` is at
// `@parent/common/…`.
import { existsSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { foldersUpFrom, SETTINGS_FILE } from './root.ts';

export const PARENT_SEGMENT = '@parent';
export const PACKAGE_NAME = /^(@[\w~-][\w.~-]*\/)?[\w~-][\w.~-]*$/;

export interface Mount {
  /** The path in the catalog at which the pack is mounted. */
  root: string;
  /** The pack's folder on disk. */
  folder: string;
}

export function isMountPath(path: string): boolean {
  return path.startsWith('node_modules/') || path.startsWith(`${PARENT_SEGMENT}/`);
}

/** Returns the catalog path of the folder `written`, which is relative to the catalog or pack at `from`. */
export function mountPathOf(from: string, written: string): string {
  const real = posix
    .join(from.replace(new RegExp(`(?<=^|/)${PARENT_SEGMENT}(?=/)`, 'g'), '..'), written)
    .replace(/\/$/, '');
  return real.replace(/(?<=^|\/)\.\.(?=\/|$)/g, PARENT_SEGMENT);
}

/** Returns `node_modules/NAME` for a path in that package. */
export function packageRootOf(path: string): string | undefined {
  const name = /^node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1];
  return name !== undefined && PACKAGE_NAME.test(name) ? `node_modules/${name}` : undefined;
}

/** Returns the mounted pack that a path leads into. `onFolder` is called with each folder that is searched for it. */
export function mountOf(directory: string, path: string, onFolder?: (folder: string) => void): Mount | undefined {
  if (!isMountPath(path)) return undefined;
  const exists = (file: string): boolean => {
    onFolder?.(foldersUpFrom(dirname(file)).find(existsSync) as string);
    return existsSync(file);
  };
  const candidates = path.startsWith(PARENT_SEGMENT)
    ? folderCandidates(directory, path)
    : packageCandidates(directory, path, exists);
  return candidates.find(({ folder }) => exists(join(folder, SETTINGS_FILE)));
}

/** Returns where a file of the catalog is on disk, or where it would be. */
export function diskPathOf(directory: string, path: string): string {
  const mount = mountOf(directory, path);
  return mount ? join(mount.folder, path.slice(mount.root.length)) : join(directory, path);
}

/** Finds an npm package as Node does, so the nearest node_modules folder wins. */
function packageCandidates(directory: string, path: string, exists: (file: string) => boolean): Mount[] {
  const root = packageRootOf(path);
  if (!root) return [];
  const folder = foldersUpFrom(directory)
    .map((above) => join(above, root))
    .find(exists);
  return folder ? [{ root, folder }] : [];
}

function folderCandidates(directory: string, path: string): Mount[] {
  const parts = path.split('/');
  const steps = parts.map((part) => (part === PARENT_SEGMENT ? '..' : part));
  const last = parts.lastIndexOf(PARENT_SEGMENT);
  return parts.slice(last + 1).map((_part, index) => ({
    root: parts.slice(0, last + index + 2).join('/'),
    folder: join(directory, ...steps.slice(0, last + index + 2)),
  }));
}
