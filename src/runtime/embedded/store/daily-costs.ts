import type { Database } from '../../core/sqlite.ts';

/** What the models of all runs have cost on each day. */
export class DailyCostTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Call this in the transaction that journals the reply, so that the reply is counted exactly once. */
  add(day: string, cost: number): void {
    const sql =
      'INSERT INTO daily_costs VALUES (?, ?) ON CONFLICT DO UPDATE SET cost = round(cost + excluded.cost, 12)';
    this.#db.run(sql, day, cost);
  }

  on(day: string): number {
    return this.#db.get<{ cost: number }>('SELECT cost FROM daily_costs WHERE day = ?', day)?.cost ?? 0;
  }
}
