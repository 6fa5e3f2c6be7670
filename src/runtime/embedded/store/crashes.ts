import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makePrivateFolder } from '../../core/files.ts';
import type { Database } from '../../core/sqlite.ts';

/** A run whose own steps have ended its process so often in a row is set aside. */
export const MAX_CRASHES = 2;

/**
 * Counts how often a process died while the interpreter worked on a run, as it does when the run's values fill the
 * memory. A file marks that work, since a transaction would die with the process.
 */
export class CrashCounter {
  readonly #db: Database;
  readonly #folder: string;

  constructor(db: Database, state: string) {
    this.#db = db;
    this.#folder = join(state, 'computing');
  }

  /** If the process dies during the work, the run is to blame. */
  watch<T>(run: number, work: () => T): T {
    makePrivateFolder(this.#folder);
    writeFileSync(this.#markOf(run), '', { mode: 0o600 });
    try {
      return work();
    } finally {
      rmSync(this.#markOf(run), { force: true });
    }
  }

  /** For a run that has just been taken from a dead owner. */
  count(run: number): void {
    if (!existsSync(this.#markOf(run))) return;
    rmSync(this.#markOf(run), { force: true });
    this.#db.run('UPDATE runs SET crashes = crashes + 1 WHERE seq = ?', run);
  }

  /** For a run that has moved on. */
  clear(run: number): void {
    this.#db.run('UPDATE runs SET crashes = 0 WHERE seq = ? AND crashes > 0', run);
  }

  allowOneMore(run: number): void {
    this.#db.run('UPDATE runs SET crashes = min(crashes, ?) WHERE seq = ?', MAX_CRASHES - 1, run);
  }

  #markOf(run: number): string {
    return join(this.#folder, String(run));
  }
}
