import type { Ending } from '../../../engine/outcome.ts';
import type { ConversationAddress } from '../../core/conversations.ts';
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

/** The owner of a conversation that is being erased. Any other owner is JSON, and so is not empty. */
const NOBODY = "''";

/** The condition for the rows of one run's journal, or of one conversation's entries. */
const placesOf = (seq: string): string => `place >= ${seq} << 32 AND place < (${seq} + 1) << 32`;

/** A message's key is a hash already. It stays as it is while its conversation does, which finds its runs by it. */
const HAS_READABLE_KEY = `${isUnhashed('key')} AND conversation IS NULL`;
const OLD_RUNS = 'runs WHERE ended_at <= ? AND pruned_at IS NULL';
const HALF_ERASED_RUNS = `runs WHERE pruned_at IS NOT NULL AND ((${HAS_READABLE_KEY})
  OR EXISTS (SELECT 1 FROM journal WHERE ${placesOf('seq')})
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
    yield* this.eraseRuns(runs);
    // A wait may have taken the event since it was found.
    for (const seq of events) yield this.#delete('events WHERE seq = ? AND run IS NULL', 'data', seq);
    for (const id of receipts) yield this.#delete('receipts WHERE id = ?', 'id', id);
    for (const id of readableReceipts) {
      this.#db.run('UPDATE receipts SET id = ? WHERE id = ?', hashedColumn(id), id);
      yield ROW_BYTES;
    }
  }

  *eraseRuns(runs: number[]): Generator<number> {
    for (const seq of runs) {
      yield this.#eraseRun(seq);
      yield* this.#eraseRest(seq);
    }
  }

  /** Returns the conversations whose last entry is from `until` or before. */
  findConversations(until: number): ConversationAddress[] {
    const sql = `SELECT json_array(json(owner), json(id), json(name)) AS address FROM conversations
                 WHERE updated_at <= ? AND owner != ${NOBODY}`;
    return this.#db.all<{ address: string }>(sql, until).map(({ address }) => {
      const [owner, id, name] = JSON.parse(address);
      return { owner, id, name };
    });
  }

  /**
   * Takes a conversation from its owner in one small step, so that no message can join one that is half erased. Its
   * runs keep their keys, so a message that is sent again still counts once.
   */
  disownConversation({ owner, id, name }: ConversationAddress, runs: number[]): number {
    const sql = `UPDATE conversations SET owner = ${NOBODY}, id = seq WHERE owner = ? AND id = ? AND name = ?`;
    this.#db.run(sql, ...[owner, id, name].map((text) => JSON.stringify(text)));
    for (const seq of runs) this.#db.run('UPDATE runs SET conversation = NULL WHERE seq = ?', seq);
    return (1 + runs.length) * ROW_BYTES;
  }

  /** Erases the conversations that have no owner, including those that an interrupted prune has left. */
  *eraseDisownedConversations(): Generator<number> {
    // A row number is used again once its row is gone, and another prune may remove one between any two steps.
    const next = `SELECT seq FROM conversations WHERE owner = ${NOBODY} LIMIT 1`;
    const first = `entries WHERE place = (SELECT min(place) FROM entries WHERE ${placesOf('?')})`;
    for (;;) {
      const row = this.#db.get<{ seq: number }>(next);
      if (!row) return;
      yield this.#delete(first, 'entry', row.seq, row.seq) ||
        this.#delete('conversations WHERE seq = ?', 'head', row.seq);
    }
  }

  #eraseRun(seq: number): number {
    const { id, key, ending, pruned_at } = this.#db.get('SELECT * FROM runs WHERE seq = ?', seq) as RunRow;
    if (pruned_at !== null) return ROW_BYTES;
    const digest = key === null ? null : inputDigest(id, this.#journal.inputOf(seq));
    const prunedEnding = JSON.stringify(withoutPayload(JSON.parse(ending as string)));
    const sql = 'UPDATE runs SET ending = ?, input_digest = ?, pruned_at = ?, comment = NULL WHERE seq = ?';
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
    const keyed = this.#db.get<{ key: string }>(`SELECT key FROM runs WHERE seq = ? AND ${HAS_READABLE_KEY}`, run);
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
    const first = `journal WHERE place = (SELECT min(place) FROM journal WHERE ${placesOf('?')})`;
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
