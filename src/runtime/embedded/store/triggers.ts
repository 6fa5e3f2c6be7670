import type { Database } from '../../core/sqlite.ts';
import { hashedColumn } from './digest.ts';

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
