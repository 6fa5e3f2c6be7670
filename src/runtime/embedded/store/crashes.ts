import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makePrivateFolder } from '../../core/files.ts';
import type { Database } from '../../core/sqlite.ts';

/** A run whose own steps have crashed its process this many times in a row is not resumed automatically. */
export const MAX_CRASHES = 2;

/**
 * Counts how often a process died while the interpreter was working on a run, as happens when the run's values fill the
 * memory. A marker file records that work, since a transaction would be lost with the process.
 */
export class CrashCounter {
  readonly #db: Database;
  readonly #folder: string;

  constructor(db: Database, state: string) {
    this.#db = db;
    this.#folder = join(state, 'computing');
  }

  /** Does the work with the marker in place, so that a crash during it is counted against the run. */
  watch<T>(run: number, work: () => T): T {
    makePrivateFolder(this.#folder);
    writeFileSync(this.#markerOf(run), '', { mode: 0o600 });
    try {
      return work();
    } finally {
      rmSync(this.#markerOf(run), { force: true });
    }
  }

  /** Counts a crash if the marker is there. Call this for a run that has just been claimed from a dead owner. */
  count(run: number): void {
    if (!existsSync(this.#markerOf(run))) return;
    rmSync(this.#markerOf(run), { force: true });
    this.#db.run('UPDATE runs SET crashes = crashes + 1 WHERE seq = ?', run);
  }

  /** Resets the count of a run that has made progress. */
  clear(run: number): void {
    this.#db.run('UPDATE runs SET crashes = 0 WHERE seq = ? AND crashes > 0', run);
  }

  allowOneMore(run: number): void {
    this.#db.run('UPDATE runs SET crashes = min(crashes, ?) WHERE seq = ?', MAX_CRASHES - 1, run);
  }

  #markerOf(run: number): string {
    return join(this.#folder, String(run));
  }
}
