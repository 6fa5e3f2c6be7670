// Writes a release's files to the output folder, so that a failed or concurrent build never leaves half a release.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { jsonText } from '../../expr/json.ts';
import { MANIFEST_FILE, type Manifest } from '../../plan/release.ts';
import { UserError } from '../../plan/user-error.ts';
import { sha256 } from '../code/catalog-code.ts';
import { existingEntry, readManifestFiles, swapFiles } from './release-folder.ts';

export interface OutputFile {
  path: string;
  bytes: Uint8Array;
  hash: string;
  executable: boolean;
}

const STAGING_FOLDER = /^\.tenon-build-(\d+)-/;

/** Writes all files to a staging folder first, and then moves them to `outDir` by renaming. */
export function replaceRelease(outDir: string, files: OutputFile[], manifest: Manifest): void {
  const out = resolve(outDir);
  const bytes = Buffer.from(jsonText(manifest));
  const all = [...files, { path: MANIFEST_FILE, bytes, hash: sha256(bytes), executable: false }];
  try {
    if (existsSync(out) || !create(out, all)) update(out, all);
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`Cannot write the release to ${outDir}: ${(error as Error).message}`);
  }
}

/** Creates the output folder. It returns false if another build created the folder first. */
function create(out: string, files: OutputFile[]): boolean {
  return withStagingFolder(dirname(out), (staging) => {
    writeFiles(staging, files);
    try {
      renameSync(staging, out);
      return true;
    } catch (error) {
      if (existsSync(out)) return false;
      throw error;
    }
  });
}

/**
 * Replaces the files in an existing folder. The folder itself stays, because it may be a mount point or hold other
 * things, such as a state folder.
 */
function update(out: string, files: OutputFile[]): void {
  withStagingFolder(out, (staging) => {
    const abandoned = abandonedStagingFolders(out, staging);
    // A build that was killed between two renames has left files that only the manifest in its staging folder lists.
    const manifests = [out, ...abandoned.map((folder) => join(folder, 'new'))].map(readManifestFiles);
    const previousFiles = new Map(manifests.flatMap((listed) => [...(listed ?? [])]));
    const changed = files.filter((file) => !isWritten(out, file));
    const wanted = new Set(files.map(({ path }) => path));
    const stale = [...previousFiles]
      .filter(([path, hash]) => !wanted.has(path) && hashAt(out, path) === hash)
      .map(([path]) => path);

    const mayReplace = (path: string): boolean => (path === MANIFEST_FILE ? !!manifests[0] : previousFiles.has(path));
    for (const { path } of changed) {
      const found = existingEntry(out, path);
      if (!found || (found.path === path && found.stats.isFile() && mayReplace(path))) continue;
      // A stale file may be in the way of a new folder, or a stale folder in the way of a new file. Both get removed.
      if (stale.some((old) => `${old}/`.startsWith(`${found.path}/`))) continue;
      throw new UserError(
        `${join(out, found.path)} is in the way, and Tenon did not make it. Move it, or choose another folder with --out.`,
      );
    }
    writeFiles(join(staging, 'new'), changed);
    swapFiles({ out, staging, stale, changed: changed.map(({ path }) => path) });
    for (const folder of abandoned) rmSync(folder, { recursive: true, force: true });
  });
}

function withStagingFolder<T>(parent: string, use: (staging: string) => T): T {
  const staging = join(parent, `.tenon-build-${process.pid}-${randomUUID()}`);
  // While a signal has a listener, it cannot end the process before this synchronous work is done.
  const deferSignal = (): void => {};
  process.on('SIGINT', deferSignal).on('SIGTERM', deferSignal);
  try {
    mkdirSync(staging, { recursive: true });
    try {
      return use(staging);
    } finally {
      rmSync(staging, { recursive: true, force: true });
    }
  } finally {
    process.off('SIGINT', deferSignal).off('SIGTERM', deferSignal);
  }
}

/**
 * Returns the staging folders of killed builds, and throws if another build is running. Each build creates its own
 * folder before it looks for others, so two builds never both continue.
 */
function abandonedStagingFolders(out: string, ownFolder: string): string[] {
  const others = readdirSync(out).filter((name) => STAGING_FOLDER.test(name) && join(out, name) !== ownFolder);
  const active = others.find((name) => isRunning(Number(STAGING_FOLDER.exec(name)?.[1])));
  if (active) throw new UserError(`Another build is writing to ${out}. If none is, delete ${active} there.`);
  return others.map((name) => join(out, name));
}

function isRunning(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

function hashAt(out: string, path: string): string | undefined {
  const found = existingEntry(out, path);
  return found?.path === path && found.stats.isFile() ? sha256(readFileSync(join(out, path))) : undefined;
}

function isWritten(out: string, { path, hash, executable }: OutputFile): boolean {
  return hashAt(out, path) === hash && Boolean(Number(existingEntry(out, path)?.stats.mode) & 0o100) === executable;
}

function writeFiles(folder: string, files: OutputFile[]): void {
  for (const { path, bytes, executable } of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes, { mode: executable ? 0o755 : 0o644, flush: true });
  }
}
