import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type ReleaseBuild, type ReleaseInstaller, releaseFolder } from '../core/releases/install.ts';
import { lockFile, sweepLockFiles } from './store/file-lock.ts';
import { HOLDS_FOLDER } from './store/folder.ts';
import type { Store } from './store/store.ts';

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
