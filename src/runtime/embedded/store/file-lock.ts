import { randomUUID } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listFolder, makePrivateFolder } from '../../core/files.ts';
import { Database } from '../../core/sqlite.ts';
import { HOLDS_FOLDER, OWNERS_FOLDER, SERVERS_FOLDER } from './folder.ts';

/** Makes a file and keeps it locked. The system frees the lock however the process dies. Gives the way to let go. */
export function lockFile(path: string): () => void {
  makePrivateFolder(dirname(path));
  writeFileSync(path, '', { mode: 0o600 });
  const lock = new Database(path);
  lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  return () => {
    lock.close();
    rmSync(path, { force: true });
  };
}

export function isLocked(path: string): boolean {
  let probe: Database | undefined;
  try {
    probe = new Database(path, { readOnly: true });
    probe.exec('PRAGMA busy_timeout = 0; PRAGMA schema_version');
    return false;
  } catch {
    return existsSync(path);
  } finally {
    probe?.close();
  }
}

/** The files in a folder that a living process has locked. It removes the others, so call it inside a transaction. */
export function sweepLockFiles(folder: string): string[] {
  return listFolder(folder).filter((name) => {
    const file = join(folder, name);
    if (isLocked(file)) return true;
    rmSync(file, { force: true });
    return false;
  });
}

/** Whether any process serves the state folder, moves its runs or has opened it to start some. */
export function hasLiveProcess(state: string): boolean {
  return [OWNERS_FOLDER, SERVERS_FOLDER, HOLDS_FOLDER].some((folder) =>
    listFolder(join(state, folder)).some((name) => isLocked(join(state, folder, name))),
  );
}

/**
 * The processes that serve a state folder. While one lives, the others take up no run: it is the server that has the
 * secrets, and that stays. Call `enter` and `mayTakeUp` inside a transaction.
 */
export class ServerRegistry {
  readonly #folder: string;
  #unlock: (() => void) | undefined;

  constructor(state: string) {
    this.#folder = join(state, SERVERS_FOLDER);
  }

  enter(): void {
    sweepLockFiles(this.#folder);
    this.#unlock = lockFile(join(this.#folder, randomUUID()));
  }

  leave(): void {
    this.#unlock?.();
    this.#unlock = undefined;
  }

  mayTakeUp(): boolean {
    return this.#unlock !== undefined || sweepLockFiles(this.#folder).length === 0;
  }
}
