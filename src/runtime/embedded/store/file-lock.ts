// Lock files, by which processes that share a state folder know which of them are alive.
import { randomUUID } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listFolder, makePrivateFolder } from '../../core/files.ts';
import { Database } from '../../core/sqlite.ts';
import { HOLDS_FOLDER, OWNERS_FOLDER, SERVERS_FOLDER } from './folder.ts';

/**
 * Creates a file and locks it. The operating system frees the lock however the process dies. Returns the function that
 * unlocks it.
 */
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

/**
 * Lists the files in a folder that a live process has locked, and removes the others. Call this inside a transaction.
 */
export function sweepLockFiles(folder: string): string[] {
  return listFolder(folder).filter((name) => {
    const file = join(folder, name);
    if (isLocked(file)) return true;
    rmSync(file, { force: true });
    return false;
  });
}

/** Whether any process serves the state folder, owns one of its runs or has opened it to start runs. */
export function hasLiveProcess(state: string): boolean {
  return [OWNERS_FOLDER, SERVERS_FOLDER, HOLDS_FOLDER].some((folder) =>
    listFolder(join(state, folder)).some((name) => isLocked(join(state, folder, name))),
  );
}

/**
 * The processes that serve a state folder. While a server is alive, other processes claim no runs, because the server
 * has the secrets and stays up. Call `register` and `mayClaimRuns` inside a transaction.
 */
export class ServerRegistry {
  readonly #folder: string;
  #unlock: (() => void) | undefined;

  constructor(state: string) {
    this.#folder = join(state, SERVERS_FOLDER);
  }

  register(): void {
    sweepLockFiles(this.#folder);
    this.#unlock = lockFile(join(this.#folder, randomUUID()));
  }

  unregister(): void {
    this.#unlock?.();
    this.#unlock = undefined;
  }

  mayClaimRuns(): boolean {
    return this.#unlock !== undefined || sweepLockFiles(this.#folder).length === 0;
  }
}
