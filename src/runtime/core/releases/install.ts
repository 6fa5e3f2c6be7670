// Installs a release: copies it into a state folder, where runs can use it for as long as they need.
import { existsSync, mkdtempSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isExcludedFromId, MANIFEST_FILE } from '../../../plan/release.ts';
import { makePrivateFolder, syncFolder } from '../files.ts';
import type { VerifiedRelease } from './verify.ts';

/**
 * An installed release, and the commit that it was built from this time. A revert gives the same release from a new
 * commit.
 */
export interface ReleaseBuild {
  release: string;
  commit: string | null;
  /** True if the commit asks to go live at once. */
  skipsRollout?: boolean;
}

export const RELEASES_FOLDER = 'releases';
export const PLANS_FOLDER = 'plans';
export const EARLIER_FOLDER = 'earlier';
export const PARTIAL_COPY_PREFIX = '.draft-';

export function isSameBuild(one: ReleaseBuild, other: ReleaseBuild | null | undefined): boolean {
  return one.release === other?.release && one.commit === other.commit;
}

/** Installs a release in the given state folder, unless it is there already. */
export type ReleaseInstaller = (state: string) => ReleaseBuild | Promise<ReleaseBuild>;

/** The folder for what remains of a release once all its runs have ended: the snapshot and the manifest. */
export function planFolder(state: string, release: string): string {
  return join(state, PLANS_FOLDER, release);
}

/** The folder for a release that no run needs, and that is kept so that `deploy` can go back to it. */
export function earlierFolder(state: string, release: string): string {
  return join(state, EARLIER_FOLDER, release);
}

export function releaseFolder(state: string, release: string): string {
  return join(state, RELEASES_FOLDER, release);
}

/** Copies a release into the state folder atomically. Runs use that copy, which no later build touches. */
export function installRelease(state: string, release: VerifiedRelease): ReleaseBuild {
  const { manifest } = release;
  const target = releaseFolder(state, manifest.release);
  if (!existsSync(target)) {
    makePrivateFolder(dirname(target));
    const partialCopy = mkdtempSync(join(dirname(target), PARTIAL_COPY_PREFIX));
    try {
      writeCopy(release, partialCopy);
      renameSync(partialCopy, target);
      syncFolder(dirname(target));
    } catch (error) {
      rmSync(partialCopy, { recursive: true, force: true });
      // Another process may have installed the release in the meantime.
      if (!existsSync(target)) throw error;
    }
  }
  return { release: manifest.release, commit: manifest.commit, skipsRollout: manifest.skips_rollout };
}

function writeCopy({ directory, manifest, contents }: VerifiedRelease, copy: string): void {
  const folders = new Set([copy]);
  for (const [path, content] of contents) {
    if (isExcludedFromId(path)) continue;
    const file = join(copy, path);
    for (let folder = dirname(file); !folders.has(folder); folder = dirname(folder)) folders.add(folder);
    makePrivateFolder(dirname(file));
    writeFileSync(file, content, { mode: 0o600 | (statSync(join(directory, path)).mode & 0o100), flush: true });
  }
  writeFileSync(join(copy, MANIFEST_FILE), JSON.stringify(manifest), { mode: 0o600, flush: true });
  for (const folder of folders) syncFolder(folder);
}
