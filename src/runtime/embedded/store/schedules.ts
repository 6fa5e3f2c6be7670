import type { Database } from '../../core/sqlite.ts';

/** For each cron trigger of the active release, the time up to which nothing is left to fire. */
export class ScheduleTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Forgets all others. One that is new counts from the latest deployment. */
  adopt(ids: string[]): Map<string, number> {
    const list = JSON.stringify(ids);
    this.#db.run('DELETE FROM schedules WHERE id NOT IN (SELECT value FROM json_each(?))', list);
    const deployedAt = 'SELECT at FROM deployments ORDER BY seq DESC LIMIT 1';
    this.#db.run(`INSERT OR IGNORE INTO schedules SELECT value, (${deployedAt}) FROM json_each(?)`, list);
    const rows = this.#db.all<{ id: string; done: number }>('SELECT id, done FROM schedules');
    return new Map(rows.map(({ id, done }) => [id, done]));
  }

  /** The time is earlier than the last if the clock has gone back. */
  advance(id: string, time: number): void {
    this.#db.run('UPDATE schedules SET done = ? WHERE id = ?', time, id);
  }
}
