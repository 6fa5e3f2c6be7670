import type { RequestOf } from '../../../engine/host.ts';
import type { Json } from '../../../expr/value.ts';
import { validateWithDefaults } from '../../../schema/validate.ts';
import type { Database } from '../../core/sqlite.ts';
import { hashedColumn } from './schema.ts';
import type { RequestId, WaitTable } from './waits.ts';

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
  /** JSON. */
  schema: string;
}

const topicText = ({ event, key }: EventTopic): string => JSON.stringify([event, key]);

/** The topic of an event that was pruned, whose id is then empty. Both arguments are JSON. */
export const prunedEventTopic = (topic: string, id: string): string => hashedColumn(topic + id);

/** Events, and the waits that listen for them. Each event goes to one wait: the oldest. */
export class EventTable {
  readonly #db: Database;
  readonly #waits: WaitTable;

  constructor(db: Database, waits: WaitTable) {
    this.#db = db;
    this.#waits = waits;
  }

  /** Answers the wait if an event came early. Gives back those that came early and do not fit. */
  listen(place: RequestId, { events }: RequestOf<'event'>): { event: string; problem: string }[] {
    const early = events.flatMap((awaited) => {
      const schema = JSON.stringify(awaited.schema ?? true);
      const sql = 'INSERT INTO listeners (topic, run, ordinal, schema) VALUES (?, ?, ?, ?)';
      // A key may have been computed from a secret.
      this.#db.run(sql, hashedColumn(topicText(awaited)), place.run, place.ordinal, schema);
      return this.#kept(topicText(awaited)).map(({ seq }) => ({ seq, event: awaited.event, schema }));
    });
    const unfit = [];
    for (const { seq, event, schema } of early.sort((a, b) => a.seq - b.seq)) {
      const problem = this.#offer(seq, { ...place, schema });
      if (problem === undefined) break;
      unfit.push({ event, problem });
    }
    return unfit;
  }

  /** An event that the wait took and its run never saw goes to the next wait, or is kept. */
  withdraw(place: RequestId): void {
    this.#stopListening(place);
    const sql = 'UPDATE events SET run = NULL, ordinal = NULL WHERE run = ? AND ordinal = ? RETURNING seq, topic';
    const freed = this.#db.get<EventRow>(sql, place.run, place.ordinal);
    const next = freed && this.#firstListener(freed.topic);
    if (next) this.#offer(freed.seq, next);
  }

  listenerOf(topic: EventTopic): ListenerRow | undefined {
    return this.#firstListener(topicText(topic));
  }

  sentBefore(topic: EventTopic, id: string): { run: number | null } | undefined {
    const sql = 'SELECT run FROM events WHERE topic = ? AND id = ?';
    const sent = [topicText(topic), JSON.stringify(id)] as const;
    return this.#db.get(sql, ...sent) ?? this.#db.get(sql, prunedEventTopic(...sent), '');
  }

  add(topic: EventTopic, id: string | undefined, data: Json, listener: ListenerRow | undefined): void {
    const sql = 'INSERT INTO events (topic, id, sent_at, data) VALUES (?, ?, ?, ?)';
    const added = this.#db.run(sql, topicText(topic), JSON.stringify(id) ?? null, Date.now(), JSON.stringify(data));
    if (listener) this.#offer(added.lastInsertRowid, listener);
  }

  #kept(topic: string): { seq: number }[] {
    return this.#db.all('SELECT seq FROM events WHERE run IS NULL AND ordinal IS NULL AND topic = ?', topic);
  }

  #firstListener(topic: string): ListenerRow | undefined {
    // Format 1 has the topic itself. Those waits are the older ones.
    const sql = 'SELECT run, ordinal, schema FROM listeners WHERE topic = ? ORDER BY seq LIMIT 1';
    return this.#db.get(sql, topic) ?? this.#db.get(sql, hashedColumn(topic));
  }

  #stopListening({ run, ordinal }: RequestId): void {
    this.#db.run('DELETE FROM listeners WHERE run = ? AND ordinal = ?', run, ordinal);
  }

  /** Hands the event over, or says why it does not fit. */
  #offer(seq: number, listener: ListenerRow): string | undefined {
    const row = this.#db.get('SELECT topic, data, sent_at FROM events WHERE seq = ?', seq) as EventRow;
    const verdict = validateWithDefaults(JSON.parse(listener.schema), JSON.parse(row.data));
    if (!verdict.ok) return verdict.problem;
    this.#stopListening(listener);
    this.#db.run('UPDATE events SET run = ?, ordinal = ? WHERE seq = ?', listener.run, listener.ordinal, seq);
    this.#waits.answer(listener, { value: { event: JSON.parse(row.topic)[0], data: verdict.value } }, row.sent_at);
    return undefined;
  }
}
