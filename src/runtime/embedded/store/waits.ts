import type { Outcome } from '../../../engine/outcome.ts';
import type { Wait, WaitDetail } from '../../core/runtime.ts';
import type { Database } from '../../core/sqlite.ts';
import { addressOfPath } from '../../observe/timeline-encoding.ts';

/** Identifies a request by its run's row number and its ordinal. */
export interface RequestId {
  run: number;
  ordinal: number;
}

/**
 * The kinds of wait that users see, and five internal ones: a step's `timeout`, a `cancel` request, the result of a
 * `call` that finished as its process stopped, a `queued` call that has not started, and a `repeated` call that is in
 * flight again after an interruption.
 */
export type WaitRowKind = Wait['kind'] | 'timeout' | 'cancel' | 'call' | 'queued' | 'repeated';

export interface WaitRow extends RequestId {
  kind: WaitRowKind;
  /** The time from which the wait gives its run work to do. */
  due: number | null;
  answer: string | null;
  detail: string;
  /** How often a call's process has died while the call was in flight. */
  deaths: number;
}

/** The ordinal of a cancellation. Requests count up from 1, and further pending cancellations count down from here. */
export const CANCELLATION = 0;
export const isCancellation = ({ ordinal }: RequestId): boolean => ordinal <= CANCELLATION;
/** This prefix and a tool's name make the name of the queue of runs that wait for the tool's rate limit. */
export const RATE_QUEUE_PREFIX = 'rate:';

/** What runs wait for. Any process may answer a wait, but only the run's owner moves the answer to the journal. */
export class WaitTable {
  /** The runs that got an answer in this transaction. */
  readonly answeredRuns = new Set<number>();
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Stores a wait. For a wait on a rate limit, `rateLimitedTool` is the tool's name. */
  put(
    { run, ordinal }: RequestId,
    kind: WaitRowKind,
    detail: WaitDetail,
    due: number | null = null,
    rateLimitedTool?: string,
  ): void {
    const sql = `INSERT OR REPLACE INTO waits (run, ordinal, kind, due, detail, queue)
                 VALUES (?, ?, ?, ?, ?, ifnull(?, (SELECT name FROM runs WHERE seq = ?) || '/' || ?))`;
    const rate = rateLimitedTool === undefined ? null : RATE_QUEUE_PREFIX + rateLimitedTool;
    this.#db.run(sql, run, ordinal, kind, due, JSON.stringify(detail), rate, run, addressOfPath(detail.path));
  }

  /** Stores the state of a call. An open call without such a row is in flight for the first time. */
  putCall({ run, ordinal }: RequestId, kind: 'queued' | 'repeated', deaths: number): void {
    const sql = `INSERT OR REPLACE INTO waits (run, ordinal, kind, deaths, detail) VALUES (?, ?, ?, ?, '{"path":""}')`;
    this.#db.run(sql, run, ordinal, kind, deaths);
  }

  cancel(run: number, by: string): void {
    const sql = 'SELECT count(*) AS earlier FROM waits WHERE run = ? AND ordinal <= ?';
    const { earlier } = this.#db.get(sql, run, CANCELLATION) as { earlier: number };
    this.putAnswered({ run, ordinal: CANCELLATION - earlier }, 'cancel', { value: by });
  }

  /** Whether someone has asked to cancel the run, and its owner has not yet acted on that. */
  hasCancellation(run: number): boolean {
    return this.get({ run, ordinal: CANCELLATION }) !== undefined;
  }

  removeCancellations(run: number): void {
    this.#db.run('DELETE FROM waits WHERE run = ? AND ordinal <= ?', run, CANCELLATION);
  }

  remove({ run, ordinal }: RequestId): void {
    this.#db.run('DELETE FROM waits WHERE run = ? AND ordinal = ?', run, ordinal);
  }

  /**
   * Answers a wait, and notifies the run's owner by setting its `mail` flag. Answers and timers reach the run in the
   * order of their `due`.
   */
  answer({ run, ordinal }: RequestId, outcome: Outcome, due = Date.now()): void {
    const sql = 'UPDATE waits SET answer = ?, due = ? WHERE run = ? AND ordinal = ?';
    this.#db.run(sql, JSON.stringify(outcome), due, run, ordinal);
    this.#db.run("UPDATE runs SET status = 'running' WHERE seq = ? AND status = 'waiting'", run);
    this.#db.run('UPDATE owners SET mail = 1 WHERE id = (SELECT owner FROM runs WHERE seq = ?)', run);
    this.answeredRuns.add(run);
  }

  /** Stores an input that answers no stored wait. The run gets it before all other inputs. */
  putAnswered(id: RequestId, kind: 'cancel' | 'call', outcome: Outcome): void {
    this.put(id, kind, { path: '' });
    this.answer(id, outcome, 0);
  }

  get({ run, ordinal }: RequestId): WaitRow | undefined {
    return this.#db.get('SELECT * FROM waits WHERE run = ? AND ordinal = ?', run, ordinal);
  }

  of(run: number): WaitRow[] {
    return this.#db.all('SELECT * FROM waits WHERE run = ? ORDER BY ordinal', run);
  }

  answeredFor(owner: string): WaitRow[] {
    return this.#db.all(
      `SELECT waits.* FROM waits INDEXED BY waits_answered CROSS JOIN runs ON runs.seq = run
       WHERE answer IS NOT NULL AND owner = ?`,
      owner,
    );
  }

  /**
   * Lists the queues that have a due wait. The query skips from one queue to the next, so its time does not depend on
   * their lengths.
   */
  dueQueues(now: number): string[] {
    if (!this.#db.get('SELECT 1 FROM waits WHERE due <= ? LIMIT 1', now)) return [];
    const timed = 'waits INDEXED BY waits_by_queue WHERE due IS NOT NULL';
    const sql = `WITH RECURSIVE queues (name) AS (
                   SELECT '' UNION ALL
                   SELECT (SELECT min(queue) FROM ${timed} AND queue > name) FROM queues WHERE name IS NOT NULL)
                 SELECT name FROM queues WHERE EXISTS (SELECT 1 FROM ${timed} AND queue = name AND due <= ?)`;
    return this.#db.all<{ name: string }>(sql, now).map(({ name }) => name);
  }

  isDue(run: number): boolean {
    return this.#db.get('SELECT 1 FROM waits WHERE run = ? AND +due <= ? LIMIT 1', run, Date.now()) !== undefined;
  }
}
