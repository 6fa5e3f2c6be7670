import type { Json } from '../../../expr/value.ts';
import type { Database } from '../../core/sqlite.ts';
import type { JournalRow } from '../../observe/timeline-encoding.ts';

export const JOURNAL_PAGE_SIZE = 256;
/** A larger outcome is read with a query of its own, since a page of such outcomes could take gigabytes. */
const LARGE_OUTCOME_BYTES = 65_536;

/**
 * The journals of all runs. A journal lists every input that the run's interpreter has had, which is enough to replay
 * it. The column `place` combines the run's row number and the entry's position, and `notes` holds the entry's timeline
 * events.
 */
export class JournalTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  append(run: number, { position, at, key, outcome, digest, notes }: JournalRow): void {
    const sql = 'INSERT INTO journal VALUES (? << 32 | ?, ?, ?, ?, ?, ?)';
    this.#db.runWithoutResult(sql, run, position, at, key, outcome, digest, notes);
  }

  /** Reads a journal a page at a time, so that a long one is never in memory as a whole. */
  *read(run: number, from = 0, part?: 'without outcomes'): Generator<JournalRow> {
    const wanted = part ? "'{}'" : `iif(octet_length(outcome) > ${LARGE_OUTCOME_BYTES}, '', outcome)`;
    const sql = `SELECT place & 0xffffffff AS position, at, key, ${wanted} AS outcome, digest, notes FROM journal
                 WHERE place >= (? << 32 | ?) AND place < (? + 1) << 32 ORDER BY place LIMIT ${JOURNAL_PAGE_SIZE}`;
    for (let position = from; ; position += JOURNAL_PAGE_SIZE) {
      const rows = this.#db.all<JournalRow>(sql, run, position, run);
      for (const row of rows) {
        const outcome = row.outcome || this.#outcomeAt(run, row.position);
        // The run was pruned meanwhile.
        if (outcome === undefined) return;
        yield outcome === row.outcome ? row : { ...row, outcome };
      }
      if (rows.length < JOURNAL_PAGE_SIZE) return;
    }
  }

  inputOf(run: number): Json {
    const start = this.#outcomeAt(run, 0);
    return start && JSON.parse(start).value;
  }

  #outcomeAt(run: number, position: number): string | undefined {
    const sql = 'SELECT outcome FROM journal WHERE place = (? << 32 | ?)';
    return this.#db.get<{ outcome: string }>(sql, run, position)?.outcome;
  }
}
