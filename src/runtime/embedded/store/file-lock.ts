import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Database } from '../../core/sqlite.ts';
import { HOLDS_FOLDER, listFolder, makePrivateFolder, OWNERS_FOLDER, SERVERS_FOLDER } from './folder.ts';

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
