// Helpers for paths in a catalog, which are relative to its root and use `/` as the separator.
import { isAbsolute, posix, relative, sep } from 'node:path';
import { UnreadableFile } from './tree.ts';

/** Matches a path that certainly needs no normalizing. */
const PLAIN = /^\w[\w.-]*(\/\w[\w.-]*)*$/;

/**
 * Resolves the path `written`, which is relative to `file`. It returns undefined if the result is outside the catalog.
 */
export function resolveFrom(file: string, written: string): string | undefined {
  if (/^(\/|[A-Za-z]:[\\/])/.test(written)) return undefined;
  const path = posix.join(posix.dirname(file), written).replace(/\/$/, '');
  return path === '..' || path.startsWith('../') ? undefined : path;
}

/** Normalizes a path from the catalog's root, and throws if it leaves the catalog. The root itself is `.`. */
export function requireInside(path: string): string {
  const plain = PLAIN.test(path) ? path : resolveFrom('', path);
  if (plain === undefined) throw new UnreadableFile(path, 'it is outside the catalog');
  return plain;
}

/** Tells whether a path on disk is the folder or is inside it. */
export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== '..' && !isAbsolute(route);
}

/** Other programs fill these folders, so listings skip them. */
export function isIgnoredFolder(name: string): boolean {
  return name === 'node_modules' || name === '.git' || name === '.venv';
}
