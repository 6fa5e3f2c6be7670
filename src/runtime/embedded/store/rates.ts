import type { Rate } from '../../../plan/definition.ts';
import type { Database } from '../../core/sqlite.ts';
import { RATE_QUEUE_PREFIX } from './waits.ts';

/**
 * Rate limits as sliding windows: no period of `per` milliseconds has more than `calls` calls of a tool, across all
 * runs and processes.
 */
export class RateTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Counts a call that is made now, or returns the time at which the limit will allow one. */
  take(tool: string, { calls, per }: Rate, now: number): number | undefined {
    const last = this.#db.get<{ last: number | null }>('SELECT max(number) AS last FROM rates WHERE tool = ?', tool);
    const number = (last?.last ?? 0) + 1;
    const sql = 'SELECT at FROM rates WHERE tool = ? AND number = ?';
    const oldest = this.#db.get<{ at: number }>(sql, tool, number - calls);
    if (oldest && oldest.at > now) this.rewind(now);
    if (oldest && oldest.at + per > now) return Math.min(oldest.at, now) + per;
    this.#db.run('DELETE FROM rates WHERE tool = ? AND number <= ?', tool, number - calls);
    this.#db.run('INSERT INTO rates VALUES (?, ?, ?)', tool, number, now);
    return undefined;
  }

  /**
   * Handles a clock that was set back. Calls recorded in the future count as made now, and the runs that wait behind
   * them ask again.
   */
  rewind(now: number): void {
    if (this.#db.run('UPDATE rates SET at = ? WHERE at > ?', now, now).changes === 0) return;
    this.#db.run('UPDATE waits SET due = ? WHERE queue GLOB ? AND due > ?', now, `${RATE_QUEUE_PREFIX}*`, now);
  }
}
