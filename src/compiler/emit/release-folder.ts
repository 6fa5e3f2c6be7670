import { lstatSync, readFileSync, type Stats } from 'node:fs';
import { join, posix } from 'node:path';
import {
  BUNDLE_FILE,
  FILES_FOLDER,
  isExcludedFromId,
  MANIFEST_FILE,
  type Manifest,
  SNAPSHOT_FILE,
} from '../../plan/release.ts';

/** The files that a release's manifest lists. Undefined if the file is not such a manifest. */
export function readManifestFiles(folder: string): Map<string, string> | undefined {
  try {
    const { release, files }: Manifest = JSON.parse(readFileSync(join(folder, MANIFEST_FILE), 'utf8'));
    const paths = Object.keys(files);
    const genuine = typeof release === 'string' && paths.includes(SNAPSHOT_FILE) && paths.every(isReleasePath);
    return genuine ? new Map(Object.entries(files)) : undefined;
  } catch {
    return undefined;
  }
}

function isReleasePath(path: string): boolean {
  if (path === SNAPSHOT_FILE || path === BUNDLE_FILE || isExcludedFromId(path)) return true;
  return path.startsWith(`${FILES_FOLDER}/`) && !path.split(/[\\/]/).includes('..');
}

/** `a` and `a/b` for `a/b/c`. */
export function parentFolders(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === '.' ? [] : [...parentFolders(parent), parent];
}

/** What stands at a path, or in place of one of its folders. Links are never followed out of the release. */
export function existingEntry(out: string, path: string): { path: string; stats: Stats } | undefined {
  for (const step of [...parentFolders(path), path]) {
    const stats = lstatSync(join(out, step), { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (step === path || !stats.isDirectory()) return { path: step, stats };
  }
  return undefined;
}
