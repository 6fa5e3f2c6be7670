import type { Database } from '../../core/sqlite.ts';
import { hashedColumn } from './schema.ts';

/** The deliveries and firings that have had their effect. Each is added in the transaction of that effect. */
export class ReceiptTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  find(receipt: string | undefined): { run: number | null } | undefined {
    if (receipt === undefined) return undefined;
    return this.#db.get('SELECT run FROM receipts WHERE id IN (?, ?)', receipt, hashedColumn(receipt));
  }

  add(receipt: string | undefined, run: number | null): void {
    if (receipt !== undefined) this.#db.run('INSERT INTO receipts VALUES (?, ?, ?)', receipt, run, Date.now());
  }
}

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
