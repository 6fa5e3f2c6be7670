// The layout of a state folder, and how one is created.
import { existsSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../../plan/user-error.ts';
import { makePrivateFolder } from '../../core/files.ts';
import { isBusy } from '../../core/sqlite.ts';

export const STORE_FILE = 'store.db';
/**
 * These folders hold one lock file for each process that owns runs, each server, and each release that a process holds.
 */
export const OWNERS_FOLDER = 'owners';
export const SERVERS_FOLDER = 'servers';
export const HOLDS_FOLDER = 'holds';

export function hasStore(state: string): boolean {
  return existsSync(join(state, STORE_FILE));
}

/** Creates the folder and an empty, private store file. SQLite gives its side files the same mode as that file. */
export function makeStateFolder(state: string): void {
  if (makePrivateFolder(state)) keepOutOfGit(state);
  try {
    // An existing store must not be opened here, because closing it would release this process's locks on it.
    writeFileSync(join(state, STORE_FILE), '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
}

/**
 * If the file cannot be written, as on a full disk, the folder is removed. Otherwise it would later be taken for one
 * that the user made.
 */
function keepOutOfGit(state: string): void {
  const file = join(state, '.gitignore');
  try {
    writeFileSync(file, '*\n', { mode: 0o600 });
  } catch (error) {
    rmSync(file, { force: true });
    rmdirSync(state);
    throw error;
  }
}

export function stateFolderError(state: string, error: unknown): UserError {
  if (error instanceof UserError) return error;
  const { message } = error as Error;
  let advice = '';
  if (isBusy(error))
    advice = '\nAnother process has held the store for a minute. If it is suspended, continue or end it.';
  if (/disk is full|disk I\/O|ENOSPC|EDQUOT|EFBIG/.test(message)) {
    advice =
      '\nThe disk may be full. Nothing that was recorded is lost: make room and try again. `resume` continues the runs that had begun.';
  }
  return Object.assign(new UserError(`Cannot use the state folder ${state}: ${message}${advice}`), { cause: error });
}
