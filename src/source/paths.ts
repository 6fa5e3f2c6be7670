import { isAbsolute, posix, relative, sep } from 'node:path';
import { UnreadableFile } from './tree.ts';

/** A path that is certainly in its plain form already. */
const PLAIN = /^\w[\w.-]*(\/\w[\w.-]*)*$/;

/** The path from the catalog's root of what `file` calls `written`. Undefined if that is outside the catalog. */
export function resolveFrom(file: string, written: string): string | undefined {
  if (/^(\/|[A-Za-z]:[\\/])/.test(written)) return undefined;
  const path = posix.join(posix.dirname(file), written).replace(/\/$/, '');
  return path === '..' || path.startsWith('../') ? undefined : path;
}

/** A path from the catalog's root in its plain form. The root is `.`. */
export function requireInside(path: string): string {
  const plain = PLAIN.test(path) ? path : resolveFrom('', path);
  if (plain === undefined) throw new UnreadableFile(path, 'it is outside the catalog');
  return plain;
}

/** Whether a path on disk is the folder or lies below it. */
export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== '..' && !isAbsolute(route);
}

/** Folders that other programs fill. No listing goes into them. */
export function isIgnoredFolder(name: string): boolean {
  return name === 'node_modules' || name === '.git' || name === '.venv';
}
