import { randomUUID } from 'node:crypto';
import { existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { MANIFEST_FILE, SNAPSHOT_FILE } from '../../plan/release.ts';
import { listFolder, makePrivateFolder } from '../core/files.ts';
import {
  PARTIAL_COPY_PREFIX,
  PLANS_FOLDER,
  planFolder,
  RELEASES_FOLDER,
  type ReleaseBuild,
  type ReleaseInstaller,
  releaseFolder,
} from '../core/releases/install.ts';
import { lockFile, sweepLockFiles } from './store/file-lock.ts';
import { HOLDS_FOLDER } from './store/folder.ts';
import type { Store } from './store/store.ts';

const TRASH_PREFIX = '.trash-';
/** A copy that has been under way for this long belongs to a process that died. */
const STALE_COPY_AGE = 3_600_000;

/** The releases below one of the state folder's folders. */
export function releasesIn(state: string, folder: string): string[] {
  return listFolder(join(state, folder)).filter((name) => /^[\da-f]{64}$/.test(name));
}

/**
 * Removes each release that is not active, that no unfinished run is on and that no living process holds. The plan
 * stays for as long as a run of it can be looked at: it says what is sensitive there, and `record` replays it.
 */
export function collectReleases(store: Store, own?: string): string[] {
  const { state } = store;
  const unneeded = (): string[] =>
    releasesIn(state, RELEASES_FOLDER).filter((id) => id !== own && !isNeeded(store, id));
  // Most often there is nothing to do, and that is known without the write lock.
  if (unneeded().length === 0) return [];
  const collected = store.transaction(() => {
    const held = heldReleases(state);
    const ids = unneeded().filter((id) => !held.includes(id));
    for (const id of ids) removeRelease(store, id);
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
  if (id === active?.release || runs.hasUnfinished(id)) return true;
  // The next `run` most likely begins on the same release as the last, and then need not build it.
  const latest = runs.latest();
  return latest?.release === id && (!active || latest.started_at > Date.parse(active.at));
}

/** One rename takes the release away, so that a crash leaves it whole or not there. */
function removeRelease({ state, runs }: Store, id: string): void {
  const [kept, planOnly] = [releaseFolder(state, id), planFolder(state, id)];
  if (existsSync(planOnly) || !runs.hasUnpruned(id)) {
    moveToTrash(state, kept);
    return;
  }
  makePrivateFolder(join(state, PLANS_FOLDER));
  renameSync(kept, planOnly);
  for (const name of listFolder(planOnly)) {
    if (name !== SNAPSHOT_FILE && name !== MANIFEST_FILE) moveToTrash(state, join(planOnly, name));
  }
}

/** Deleting may take long, so it waits until the transaction is over. */
function moveToTrash(state: string, path: string): void {
  renameSync(path, join(state, RELEASES_FOLDER, TRASH_PREFIX + randomUUID()));
}

function emptyTrash(state: string): void {
  for (const name of listFolder(join(state, RELEASES_FOLDER))) {
    const path = join(state, RELEASES_FOLDER, name);
    const begun = name.startsWith(PARTIAL_COPY_PREFIX) ? statSync(path, { throwIfNoEntry: false })?.mtimeMs : undefined;
    const isStale = begun !== undefined && Date.now() - begun > STALE_COPY_AGE;
    if (isStale || name.startsWith(TRASH_PREFIX)) rmSync(path, { recursive: true, force: true });
  }
}

/** What cannot be removed now is tried again later, and is no reason to fail what was asked for. */
export function tryCollectReleases(store: Store, own?: string): void {
  try {
    collectReleases(store, own);
  } catch {
    // `prune` collects too, and reports the cause.
  }
}

export interface ReleaseHold {
  build: ReleaseBuild;
  letGo(): void;
}

/** Keeps a release that no run needs yet, and stops every process from collecting it while this one lives. */
export async function holdRelease(store: Store, keep: ReleaseInstaller): Promise<ReleaseHold> {
  const build = await keep(store.state);
  const file = join(store.state, HOLDS_FOLDER, `${build.release}.${randomUUID()}`);
  // Collecting is a transaction too, so it has either taken the release already or will see this.
  const letGo = store.transaction(() => lockFile(file));
  try {
    if (!existsSync(releaseFolder(store.state, build.release))) await keep(store.state);
    return { build, letGo };
  } catch (error) {
    letGo();
    throw error;
  }
}

/** Clears away the holds of dead processes. Call it inside a transaction. */
export function heldReleases(state: string): string[] {
  return sweepLockFiles(join(state, HOLDS_FOLDER)).flatMap((name) => name.split('.', 1));
}
