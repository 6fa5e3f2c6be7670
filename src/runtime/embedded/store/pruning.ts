import type { Ending } from '../../../engine/outcome.ts';
import type { Database, SqlValue } from '../../core/sqlite.ts';
import { inputDigest } from '../../core/start.ts';
import { prunedEventTopic } from './events.ts';
import type { JournalTable } from './journal.ts';
import type { RunRow } from './runs.ts';
import { hashedColumn, isUnhashed } from './schema.ts';

/**
 * Receipts are kept at least this long, whatever age `prune` is given, since a sender may deliver again long after the
 * run has ended.
 */
const RECEIPT_RETENTION = 30 * 86_400_000;
/** The size that a row counts for in addition to its payload, so that a batch of small rows is bounded too. */
const ROW_BYTES = 1024;

const journalRangeOf = (run: string): string => `place >= ${run} << 32 AND place < (${run} + 1) << 32`;

const OLD_RUNS = 'runs WHERE ended_at <= ? AND pruned_at IS NULL';
const HALF_ERASED_RUNS = `runs WHERE pruned_at IS NOT NULL AND (${isUnhashed('key')}
  OR EXISTS (SELECT 1 FROM journal WHERE ${journalRangeOf('seq')})
  OR EXISTS (SELECT 1 FROM events WHERE run = runs.seq AND ${isUnhashed('topic')}))`;
/**
 * An event whose key is the id or key of an unfinished run is kept, since it is most likely for a wait that the run has
 * yet to reach.
 */
const OLD_EVENTS = `events WHERE run IS NULL AND sent_at <= ?
  AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = topic ->> 1 AND ended_at IS NULL)
  AND NOT EXISTS (SELECT 1 FROM runs WHERE key = topic -> 1 AND ended_at IS NULL)`;
const OLD_RECEIPTS = `receipts WHERE at <= ?
  AND NOT EXISTS (SELECT 1 FROM runs WHERE seq = receipts.run AND ended_at IS NULL)`;
const READABLE_RECEIPTS = `${OLD_RECEIPTS} AND ${isUnhashed('id')}`;

interface TakenEvent {
  seq: number;
  topic: string;
  id: string | null;
  bytes: number;
}

export interface PrunableRows {
  runs: number[];
  /** The runs that were partly erased, by an interrupted prune or by an older Tenon that kept keys. */
  halfErased: number[];
  events: number[];
  receipts: string[];
  /** These receipts must still detect a duplicate, so they are replaced with their hashes. */
  readableReceipts: string[];
}

/**
 * Finds and erases the rows that `prune` removes. Time limits are inclusive. The table `doubts` lists the calls that
 * may or may not have had their effect.
 */
export class Pruner {
  readonly #db: Database;
  readonly #journal: JournalTable;

  constructor(db: Database, journal: JournalTable) {
    this.#db = db;
    this.#journal = journal;
  }

  /** This only reads, so it blocks no other process however long it takes. */
  find(until: number): PrunableRows {
    const list = <T>(column: string, from: string, ...params: SqlValue[]): T[] => {
      const row = this.#db.get(`SELECT json_group_array(${column}) AS list FROM ${from}`, ...params);
      return JSON.parse((row as { list: string }).list);
    };
    return {
      runs: list('seq', OLD_RUNS, until),
      halfErased: list('seq', HALF_ERASED_RUNS),
      events: list('seq', OLD_EVENTS, until),
      receipts: list('id', OLD_RECEIPTS, Math.min(until, Date.now() - RECEIPT_RETENTION)),
      readableReceipts: list('id', READABLE_RECEIPTS, until),
    };
  }

  /**
   * Erases the rows in small steps, and yields roughly how many bytes each step changed. The transaction may end
   * between any two.
   */
  *erase({ runs, halfErased, events, receipts, readableReceipts }: PrunableRows): Generator<number> {
    for (const seq of halfErased) yield* this.#eraseRest(seq);
    for (const seq of runs) {
      yield this.#eraseRun(seq);
      yield* this.#eraseRest(seq);
    }
    // A wait may have taken the event since it was found.
    for (const seq of events) yield this.#delete('events WHERE seq = ? AND run IS NULL', 'data', seq);
    for (const id of receipts) yield this.#delete('receipts WHERE id = ?', 'id', id);
    for (const id of readableReceipts) {
      this.#db.run('UPDATE receipts SET id = ? WHERE id = ?', hashedColumn(id), id);
      yield ROW_BYTES;
    }
  }

  #eraseRun(seq: number): number {
    const { id, key, ending, pruned_at } = this.#db.get('SELECT * FROM runs WHERE seq = ?', seq) as RunRow;
    if (pruned_at !== null) return ROW_BYTES;
    const digest = key === null ? null : inputDigest(id, this.#journal.inputOf(seq));
    const prunedEnding = JSON.stringify(withoutPayload(JSON.parse(ending as string)));
    const sql = 'UPDATE runs SET ending = ?, input_digest = ?, pruned_at = ? WHERE seq = ?';
    this.#db.run(sql, prunedEnding, digest, Date.now(), seq);
    this.#db.run('DELETE FROM doubts WHERE run = ?', seq);
    this.#db.run('DELETE FROM waits WHERE run = ?', seq);
    return (ending as string).length + ROW_BYTES;
  }

  /**
   * Erases the run's key, the events that it received and its journal. Keys and event ids leave a hash, so duplicates
   * are still detected.
   */
  *#eraseRest(run: number): Generator<number> {
    const keyed = this.#db.get<{ key: string }>(`SELECT key FROM runs WHERE seq = ? AND ${isUnhashed('key')}`, run);
    if (keyed) this.#db.run('UPDATE runs SET key = ? WHERE seq = ?', hashedColumn(keyed.key), run);
    const sql = `SELECT seq, topic, id, octet_length(data) AS bytes FROM events WHERE run = ? AND ${isUnhashed('topic')}`;
    for (const { seq, topic, id, bytes } of this.#db.all<TakenEvent>(sql, run)) {
      if (id === null) this.#db.run('DELETE FROM events WHERE seq = ?', seq);
      else
        this.#db.run(
          "UPDATE events SET topic = ?, id = '', data = 'null' WHERE seq = ?",
          prunedEventTopic(topic, id),
          seq,
        );
      yield bytes + ROW_BYTES;
    }
    const first = `journal WHERE place = (SELECT min(place) FROM journal WHERE ${journalRangeOf('?')})`;
    for (let bytes = 1; bytes > 0; yield bytes) bytes = this.#delete(first, 'outcome || notes', run, run);
  }

  /** Deletes a row. Returns roughly how many bytes it held, or 0 if there was none. */
  #delete(from: string, payload: string, ...params: SqlValue[]): number {
    const row = this.#db.get<{ bytes: number }>(
      `DELETE FROM ${from} RETURNING octet_length(${payload}) AS bytes`,
      ...params,
    );
    return row ? row.bytes + ROW_BYTES : 0;
  }
}

function withoutPayload(ending: Ending): Ending {
  if (ending.status === 'completed') return { status: 'completed', output: null };
  const { code, step } = ending.error;
  return { status: ending.status, error: { code, step, message: 'The details were pruned.' } };
}
