// The files of a release, which is the folder that `tenon build` writes, and how its id is computed.
import { byCodeUnit } from '../expr/value.ts';

export const SNAPSHOT_FILE = 'tenon.db';
export const BUNDLE_FILE = 'runtime.mjs';
export const MANIFEST_FILE = 'manifest.json';
/** Type declarations for code that imports the bundle. Only `build` writes this file. */
export const TYPES_FILE = 'runtime.d.mts';
/** The tools' files are in this folder, at their paths within the catalog. */
export const FILES_FOLDER = 'files';
/** The start of the bundle's last line, which is the source map for the handlers. */
export const SOURCE_MAP_PREFIX = '//# sourceMappingURL=data:application/json;base64,';

export interface Manifest {
  release: string;
  /** The commit that the release was built from, or null if the sources did not exactly match a commit. */
  commit: string | null;
  /** Set if that commit has the trailer `Tenon-Rollout: skip`. */
  skips_rollout?: true;
  /** The SHA-256 of each file, by its path in the release. */
  files: Record<string, string>;
}

export function addonFile(platform: string, arch: string): string {
  return `sqlite-${platform}-${arch}.node`;
}

/**
 * Whether a file is left out of the release's id, as it does not affect behaviour. These are the SQLite addon, which
 * differs by platform, and the type declarations.
 */
export function isExcludedFromId(path: string): boolean {
  return path === TYPES_FILE || /^sqlite-\w+-\w+\.node$/.test(path);
}

/** The text whose SHA-256 is the release's id. It does not depend on the platform or on the command that built it. */
export function releaseIdText(files: Manifest['files']): string {
  return Object.entries(files)
    .filter(([path]) => !isExcludedFromId(path))
    .sort(([a], [b]) => byCodeUnit(a, b))
    .map(([path, hash]) => `${hash}  ${path}\n`)
    .join('');
}
