import { byCodeUnit } from '../expr/value.ts';

export const SNAPSHOT_FILE = 'tenon.db';
export const BUNDLE_FILE = 'runtime.mjs';
export const MANIFEST_FILE = 'manifest.json';
/** Types for whoever imports the bundle. Only `build` writes it. */
export const TYPES_FILE = 'runtime.d.mts';
/** The files of tools lie below this folder, under their catalog paths. */
export const FILES_FOLDER = 'files';
/** Starts the bundle's last line, which maps the handlers' code back to their sources. */
export const SOURCE_MAP_PREFIX = '//# sourceMappingURL=data:application/json;base64,';

export interface Manifest {
  release: string;
  /** Null unless the release was built from exactly what that commit holds. */
  commit: string | null;
  /** The SHA-256 of each file, by its path in the release. */
  files: Record<string, string>;
}

export function addonFile(platform: string, arch: string): string {
  return `sqlite-${platform}-${arch}.node`;
}

/** Whether a file has no say in what a release does: the addon, which differs by platform, and the types. */
export function isExcludedFromId(path: string): boolean {
  return path === TYPES_FILE || /^sqlite-\w+-\w+\.node$/.test(path);
}

/** The text whose SHA-256 is the release's id. It is the same on every platform, and whichever command built it. */
export function releaseIdText(files: Manifest['files']): string {
  return Object.entries(files)
    .filter(([path]) => !isExcludedFromId(path))
    .sort(([a], [b]) => byCodeUnit(a, b))
    .map(([path, hash]) => `${hash}  ${path}\n`)
    .join('');
}
