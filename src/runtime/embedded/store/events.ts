import type { RequestOf } from '../../../engine/host.ts';
import type { Json } from '../../../expr/value.ts';
import { validateWithDefaults } from '../../../schema/validate.ts';
import type { Database } from '../../core/sqlite.ts';
import { hashedColumn } from './schema.ts';
import type { RequestId, WaitTable } from './waits.ts';

/** An event's name and key, which together select the waits that may receive it. */
export interface EventTopic {
  event: string;
  key: string;
}

interface EventRow {
  seq: number;
  topic: string;
  data: string;
  sent_at: number;
}

export interface ListenerRow extends RequestId {
  /** The wait's schema, as JSON text. */
  schema: string;
}

const topicText = ({ event, key }: EventTopic): string => JSON.stringify([event, key]);

/** What replaces the topic of a pruned event, whose id is then emptied. Both arguments are JSON text. */
export const prunedEventTopic = (topic: string, id: string): string => hashedColumn(topic + id);

/** Stores events and the waits that listen for them. Each event goes to one wait, the oldest. */
export class EventTable {
  readonly #db: Database;
  readonly #waits: WaitTable;

  constructor(db: Database, waits: WaitTable) {
    this.#db = db;
    this.#waits = waits;
  }

  /**
   * Registers a wait, and answers it if a matching event was sent earlier. Returns the earlier events that failed its
   * schema.
   */
  listen(id: RequestId, { events }: RequestOf<'event'>): { event: string; problem: string }[] {
    const early = events.flatMap((awaited) => {
      const schema = JSON.stringify(awaited.schema ?? true);
      const sql = 'INSERT INTO listeners (topic, run, ordinal, schema) VALUES (?, ?, ?, ?)';
      // The topic is hashed because its key may have been computed from a secret.
      this.#db.run(sql, hashedColumn(topicText(awaited)), id.run, id.ordinal, schema);
      return this.#undelivered(topicText(awaited)).map(({ seq }) => ({ seq, event: awaited.event, schema }));
    });
    const mismatches = [];
    for (const { seq, event, schema } of early.sort((a, b) => a.seq - b.seq)) {
      const problem = this.#tryDeliver(seq, { ...id, schema });
      if (problem === undefined) break;
      mismatches.push({ event, problem });
    }
    return mismatches;
  }

  /**
   * Removes a wait. If it had been given an event that its run never saw, the event goes to the next wait or is kept.
   */
  withdraw(id: RequestId): void {
    this.#stopListening(id);
    const sql = 'UPDATE events SET run = NULL, ordinal = NULL WHERE run = ? AND ordinal = ? RETURNING seq, topic';
    const freed = this.#db.get<EventRow>(sql, id.run, id.ordinal);
    const next = freed && this.#firstListener(freed.topic);
    if (next) this.#tryDeliver(freed.seq, next);
  }

  listenerOf(topic: EventTopic): ListenerRow | undefined {
    return this.#firstListener(topicText(topic));
  }

  findDuplicate(topic: EventTopic, id: string): { run: number | null } | undefined {
    const sql = 'SELECT run FROM events WHERE topic = ? AND id = ?';
    const sent = [topicText(topic), JSON.stringify(id)] as const;
    return this.#db.get(sql, ...sent) ?? this.#db.get(sql, prunedEventTopic(...sent), '');
  }

  add(topic: EventTopic, id: string | undefined, data: Json, listener: ListenerRow | undefined): void {
    const sql = 'INSERT INTO events (topic, id, sent_at, data) VALUES (?, ?, ?, ?)';
    const added = this.#db.run(sql, topicText(topic), JSON.stringify(id) ?? null, Date.now(), JSON.stringify(data));
    if (listener) this.#tryDeliver(added.lastInsertRowid, listener);
  }

  #undelivered(topic: string): { seq: number }[] {
    return this.#db.all('SELECT seq FROM events WHERE run IS NULL AND ordinal IS NULL AND topic = ?', topic);
  }

  #firstListener(topic: string): ListenerRow | undefined {
    // Rows from store format 1 hold the topic unhashed. Those waits are older, so they come first.
    const sql = 'SELECT run, ordinal, schema FROM listeners WHERE topic = ? ORDER BY seq LIMIT 1';
    return this.#db.get(sql, topic) ?? this.#db.get(sql, hashedColumn(topic));
  }

  #stopListening({ run, ordinal }: RequestId): void {
    this.#db.run('DELETE FROM listeners WHERE run = ? AND ordinal = ?', run, ordinal);
  }

  /** Gives the event to the wait, or returns why it does not match the wait's schema. */
  #tryDeliver(seq: number, listener: ListenerRow): string | undefined {
    const row = this.#db.get('SELECT topic, data, sent_at FROM events WHERE seq = ?', seq) as EventRow;
    const validated = validateWithDefaults(JSON.parse(listener.schema), JSON.parse(row.data));
    if (!validated.ok) return validated.problem;
    this.#stopListening(listener);
    this.#db.run('UPDATE events SET run = ?, ordinal = ? WHERE seq = ?', listener.run, listener.ordinal, seq);
    this.#waits.answer(listener, { value: { event: JSON.parse(row.topic)[0], data: validated.value } }, row.sent_at);
    return undefined;
  }
}
