// Garbage collection of the releases in a state folder, and the holds that protect a release from it. A hold is a lock
// file by which a live process shows that it uses a release.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { MANIFEST_FILE, SNAPSHOT_FILE } from '../../plan/release.ts';
import { listFolder, makePrivateFolder, syncFolder } from '../core/files.ts';
import {
  EARLIER_FOLDER,
  earlierFolder,
  PARTIAL_COPY_PREFIX,
  PLANS_FOLDER,
  planFolder,
  RELEASES_FOLDER,
  type ReleaseBuild,
  type ReleaseInstaller,
  releaseFolder,
} from '../core/releases/install.ts';
import { runningCandidate } from '../core/rollout/decision.ts';
import { lockFile, sweepLockFiles } from './store/file-lock.ts';
import { HOLDS_FOLDER } from './store/folder.ts';
import type { Store } from './store/store.ts';

/** So many of the releases that were deployed last are set aside when unused, so that `deploy` can go back to them by their id. */
const KEPT_RELEASES = 4;
const TRASH_PREFIX = '.trash-';
/** A partial copy that is this old was left by a process that died. */
const STALE_COPY_AGE = 3_600_000;

/** Lists the ids of the releases in a sub-folder of the state folder. */
export function releasesIn(state: string, folder: string): string[] {
  return listFolder(join(state, folder)).filter((name) => /^[\da-f]{64}$/.test(name));
}

/**
 * Removes each release that is neither active nor the candidate, has no unfinished run and is not held by a live process. Its plan is kept
 * for as long as one of its runs can be viewed, because masking and `record` need it.
 */
export function collectReleases(store: Store, releaseToKeep?: string): string[] {
  const { state } = store;
  const unneeded = (): string[] =>
    releasesIn(state, RELEASES_FOLDER).filter((id) => id !== releaseToKeep && !isNeeded(store, id));
  // Usually there is nothing to remove, and that can be seen without taking the write lock.
  if (unneeded().length === 0) return [];
  const collected = store.transaction(() => {
    const held = heldReleases(state);
    const ids = unneeded().filter((id) => !held.includes(id));
    const recent = recentReleases(store);
    for (const id of ids) removeRelease(store, id, recent.includes(id));
    for (const id of releasesIn(state, EARLIER_FOLDER))
      if (!recent.includes(id)) moveToTrash(state, earlierFolder(state, id));
    return ids;
  });
  emptyTrash(state);
  return collected;
}

/** Removes the plans whose runs have all been pruned. */
export function collectPlans(store: Store): void {
  store.transaction(() => {
    for (const id of releasesIn(store.state, PLANS_FOLDER)) {
      if (!store.runs.hasUnpruned(id)) moveToTrash(store.state, planFolder(store.state, id));
    }
  });
  emptyTrash(store.state);
}

function isNeeded({ deployments, runs }: Store, id: string): boolean {
  const active = deployments.active();
  if (id === active?.release || id === runningCandidate(active)?.release || runs.hasUnfinished(id)) return true;
  // The next `run` command most likely uses the same release as the last, and then need not build it.
  const latest = runs.latest();
  return latest?.release === id && (!active || latest.started_at > Date.parse(active.at));
}

/** Removes the release with one rename, so that a crash leaves it either complete or gone. */
function removeRelease({ state, runs }: Store, id: string, isRecent: boolean): void {
  const [installed, planOnly, kept] = [releaseFolder(state, id), planFolder(state, id), earlierFolder(state, id)];
  if (!existsSync(planOnly) && runs.hasUnpruned(id)) copyPlan(installed, planOnly);
  if (isRecent && !existsSync(kept)) {
    makePrivateFolder(dirname(kept));
    renameSync(installed, kept);
  } else moveToTrash(state, installed);
}

function copyPlan(installed: string, planOnly: string): void {
  const copy = mkdtempSync(join(dirname(installed), PARTIAL_COPY_PREFIX));
  for (const name of listFolder(installed).filter((one) => one === SNAPSHOT_FILE || one === MANIFEST_FILE))
    writeFileSync(join(copy, name), readFileSync(join(installed, name)), { mode: 0o600, flush: true });
  syncFolder(copy);
  makePrivateFolder(dirname(planOnly));
  renameSync(copy, planOnly);
  syncFolder(dirname(planOnly));
}

/** The releases that were deployed last. A server that watches the working tree deploys too often to count. */
function recentReleases({ deployments }: Store): string[] {
  const ids = deployments.history(10 * KEPT_RELEASES).flatMap(({ release, via }) => (via === 'watch' ? [] : release));
  return [...new Set(ids)].slice(0, KEPT_RELEASES);
}

/** Deleting may be slow, so it is put off until the transaction is over. */
function moveToTrash(state: string, path: string): void {
  renameSync(path, join(state, RELEASES_FOLDER, TRASH_PREFIX + randomUUID()));
}

function emptyTrash(state: string): void {
  for (const name of listFolder(join(state, RELEASES_FOLDER))) {
    const path = join(state, RELEASES_FOLDER, name);
    const modifiedAt = name.startsWith(PARTIAL_COPY_PREFIX)
      ? statSync(path, { throwIfNoEntry: false })?.mtimeMs
      : undefined;
    const isStale = modifiedAt !== undefined && Date.now() - modifiedAt > STALE_COPY_AGE;
    if (isStale || name.startsWith(TRASH_PREFIX)) rmSync(path, { recursive: true, force: true });
  }
}

/** Collects releases and ignores errors. What cannot be removed now is tried again later. */
export function tryCollectReleases(store: Store, releaseToKeep?: string): void {
  try {
    collectReleases(store, releaseToKeep);
  } catch {
    // `prune` also collects releases, and reports the error.
  }
}

export interface ReleaseHold {
  build: ReleaseBuild;
  unlock(): void;
}

/** Installs a release that no run needs yet, and stops every process from collecting it while this process lives. */
export async function holdRelease(store: Store, install: ReleaseInstaller): Promise<ReleaseHold> {
  const build = await install(store.state);
  const file = join(store.state, HOLDS_FOLDER, `${build.release}.${randomUUID()}`);
  // Collection also runs in a transaction, so it has either removed the release already or will see this hold.
  const unlock = store.transaction(() => lockFile(file));
  try {
    if (!existsSync(releaseFolder(store.state, build.release))) await install(store.state);
    return { build, unlock };
  } catch (error) {
    unlock();
    throw error;
  }
}

/** Lists the held releases, and removes the holds of dead processes. Call this inside a transaction. */
export function heldReleases(state: string): string[] {
  return sweepLockFiles(join(state, HOLDS_FOLDER)).flatMap((name) => name.split('.', 1));
}
