// What the store remembers about triggers, so that each firing counts once.
import type { Database } from '../../core/sqlite.ts';
import { hashedColumn } from './schema.ts';

/**
 * The receipts, or ids, of the webhook deliveries and cron firings that have had their effect. Each is added in the
 * same transaction as its effect.
 */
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

/** Stores, for each cron trigger of the active release, the time up to which it has been fired. */
export class ScheduleTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /**
   * Keeps only these triggers, and returns the time of each. A new trigger starts from the time of the latest
   * deployment.
   */
  adopt(ids: string[]): Map<string, number> {
    const list = JSON.stringify(ids);
    this.#db.run('DELETE FROM schedules WHERE id NOT IN (SELECT value FROM json_each(?))', list);
    const deployedAt = 'SELECT at FROM deployments WHERE rollout IS NULL ORDER BY seq DESC LIMIT 1';
    this.#db.run(`INSERT OR IGNORE INTO schedules SELECT value, (${deployedAt}) FROM json_each(?)`, list);
    const rows = this.#db.all<{ id: string; done: number }>('SELECT id, done FROM schedules');
    return new Map(rows.map(({ id, done }) => [id, done]));
  }

  /** The new time is earlier than the stored one if the clock was set back. */
  advance(id: string, time: number): void {
    this.#db.run('UPDATE schedules SET done = ? WHERE id = ?', time, id);
  }
}
