// Inspects a folder that holds a release, and swaps files in it.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  type Stats,
  statSync,
} from 'node:fs';
import { dirname, join, posix } from 'node:path';
import {
  BUNDLE_FILE,
  FILES_FOLDER,
  isExcludedFromId,
  MANIFEST_FILE,
  type Manifest,
  SNAPSHOT_FILE,
} from '../../plan/release.ts';

/**
 * Returns the hash of each file that the folder's manifest lists, or undefined if the folder has no release manifest.
 */
export function readManifestFiles(folder: string): Map<string, string> | undefined {
  try {
    const { release, files }: Manifest = JSON.parse(readFileSync(join(folder, MANIFEST_FILE), 'utf8'));
    const paths = Object.keys(files);
    const isManifest = typeof release === 'string' && paths.includes(SNAPSHOT_FILE) && paths.every(isReleasePath);
    return isManifest ? new Map(Object.entries(files)) : undefined;
  } catch {
    return undefined;
  }
}

function isReleasePath(path: string): boolean {
  if (path === SNAPSHOT_FILE || path === BUNDLE_FILE || isExcludedFromId(path)) return true;
  return path.startsWith(`${FILES_FOLDER}/`) && !path.split(/[\\/]/).includes('..');
}

/** Returns `a` and `a/b` for `a/b/c`. */
export function parentFolders(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === '.' ? [] : [...parentFolders(parent), parent];
}

/**
 * Returns what exists at a path, or the file or link that is where one of its folders should be. Links are not
 * followed, so nothing outside the release is touched.
 */
export function existingEntry(out: string, path: string): { path: string; stats: Stats } | undefined {
  for (const partialPath of [...parentFolders(path), path]) {
    const stats = lstatSync(join(out, partialPath), { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (partialPath === path || !stats.isDirectory()) return { path: partialPath, stats };
  }
  return undefined;
}

export interface FileSwap {
  out: string;
  /** The staging folder, which holds the changed files under `new/`. */
  staging: string;
  /** The manifest must be the last of these. */
  changed: string[];
  stale: string[];
}

/** Moves the old files out and the new ones in. If a rename fails, the earlier ones are undone. */
export function swapFiles({ out, staging, changed, stale }: FileSwap): void {
  const done: [from: string, to: string][] = [];
  const move = (from: string, to: string): void => {
    mkdirSync(dirname(to), { recursive: true });
    renameSync(from, to);
    done.push([from, to]);
  };
  const moveOut = (path: string): void => move(join(out, path), join(staging, 'old', path));
  try {
    for (const path of stale) {
      moveOut(path);
      removeEmptyFolders(out, path);
    }
    for (const path of changed) {
      if (existsSync(join(out, path)) && statSync(join(out, path)).isFile()) moveOut(path);
      move(join(staging, 'new', path), join(out, path));
    }
  } catch (error) {
    for (const [from, to] of done.toReversed()) move(to, from);
    throw error;
  }
}

function removeEmptyFolders(out: string, path: string): void {
  for (const folder of parentFolders(path).reverse()) {
    if (readdirSync(join(out, folder)).length > 0) return;
    rmdirSync(join(out, folder));
  }
}
