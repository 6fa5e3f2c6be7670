// The `runs` table, with one row for each run. Inside the store a run is identified by its row number, `seq`.
import type { TokenUsage } from '../../../engine/agent/messages.ts';
import type { Ending } from '../../../engine/outcome.ts';
import { mcpActor } from '../../../plan/actor.ts';
import type { Ref } from '../../../plan/reference.ts';
import { type ConversationAddress, runKeyPrefix } from '../../core/conversations.ts';
import { requireSingleRun } from '../../core/refusal.ts';
import type { RunHeader } from '../../core/run-record.ts';
import { type Feedback, hasEnded, type RunFilter, type RunStatus } from '../../core/runtime.ts';
import type { Database, SqlValue } from '../../core/sqlite.ts';
import type { StatsWindow } from '../../observe/stats/types.ts';
import { MAX_CRASHES } from './crashes.ts';
import type { Lease } from './lease.ts';
import { hashedColumn } from './schema.ts';
import { CANCELLATION } from './waits.ts';

/** A run's row. `owner` is the lease of the process that works on it, and `ending` is JSON text. */
export interface RunRow extends RunHeader {
  seq: number;
  status: RunStatus;
  owner: string | null;
  ended_at: number | null;
  ending: string | null;
  tokens_in: number | null;
  tokens_out: number | null;
  pruned_at: number | null;
  input_digest: string | null;
  crashes: number;
  cost: number | null;
  score: number | null;
  /** JSON text. */
  comment: string | null;
}

/** Finds the runs that have work to do and no live owner. */
export interface UnownedRuns {
  /** Returns the runs of a queue that have been due longest. */
  dueIn(queue: string, now: number, limit: number): number[];
  /** Returns the runs that were running when they lost their owner, except those of the named workflows. */
  interrupted(except: string[], limit: number): Pick<RunRow, 'seq' | 'name'>[];
}

export type RunSummaryRow = Pick<
  RunRow,
  | 'seq'
  | 'id'
  | 'kind'
  | 'name'
  | 'release'
  | 'status'
  | 'started_at'
  | 'ended_at'
  | 'pruned_at'
  | 'actor'
  | 'user'
  | 'conversation'
  | 'score'
>;

const UNOWNED = "ifnull(owner, '') NOT IN (SELECT value FROM json_each(?))";
/** A run that keeps crashing its process is set aside: no process claims it, unless it is being cancelled. */
const NOT_SET_ASIDE = `(crashes < ${MAX_CRASHES} OR EXISTS (
  SELECT 1 FROM waits WHERE run = runs.seq AND ordinal = ${CANCELLATION}))`;
const ON_RELEASE = 'release = ? AND pruned_at IS NULL';

/** Sorts after every character of an id. */
const PAST_HEX = 'g';
const SCAN_PAGE_SIZE = 500;

/** `mayApprove` as SQL. Its parameters are whether the actor may cancel, whether they may decide, and their roles. */
const MAY_APPROVE = `((? AND waits.kind = 'interrupted') OR (? AND (
  (waits.kind = 'approval' AND json_type(detail, '$.approvers') IS NULL) OR
  EXISTS (SELECT 1 FROM json_each(detail, '$.approvers') WHERE value IN (SELECT value FROM json_each(?))))))`;

export class RunTable {
  readonly #db: Database;
  readonly #lease: Lease;

  constructor(db: Database, lease: Lease) {
    this.#db = db;
    this.#lease = lease;
  }

  add(header: RunHeader): number {
    const { id, kind, name, key, release, revision, environment, actor, started_at } = header;
    const { user = null, conversation = null, rollout_id = null } = header;
    return this.#db.run(
      `INSERT INTO runs (id, kind, name, key, release, revision, environment, actor, user, conversation, rollout_id, started_at, owner, status)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'running')`,
      ...[
        id,
        kind,
        name,
        key,
        release,
        revision,
        environment,
        actor,
        user,
        conversation,
        rollout_id,
        started_at,
        this.#lease.id as string,
      ],
    ).lastInsertRowid;
  }

  get(seq: number): RunRow {
    return this.#db.get('SELECT * FROM runs WHERE seq = ?', seq) as RunRow;
  }

  /** Finds a run by its id or by a prefix of the id. */
  find(prefix: string): RunRow {
    const from = prefix.toLowerCase();
    const sql = 'SELECT * FROM runs WHERE id >= ? AND id < ? LIMIT 2';
    const found = /^[\da-f]+$/.test(from) ? this.#db.all<RunRow>(sql, from, from + PAST_HEX) : [];
    return requireSingleRun(prefix, found);
  }

  withKey({ kind, name }: Ref, key: string): RunRow | undefined {
    return this.#db.get(
      'SELECT * FROM runs WHERE key IN (?, ?) AND kind = ? AND name = ?',
      key,
      hashedColumn(key),
      kind,
      name,
    );
  }

  /** Returns the runs of a conversation's messages, or only the unfinished ones. */
  ofConversation(address: ConversationAddress, which: 'all' | 'unfinished'): RunRow[] {
    const from = JSON.stringify(runKeyPrefix(address)).slice(0, -1);
    const sql = `SELECT * FROM runs INDEXED BY ${which === 'all' ? 'runs_by_key' : 'runs_unfinished_messages'}
                 WHERE key > ? AND key < ? AND conversation IS NOT NULL
                 ${which === 'all' ? '' : 'AND ended_at IS NULL'} ORDER BY seq`;
    return this.#db.all(sql, from, from + PAST_HEX);
  }

  /** Frees a run's key, so that it can start a new run. */
  detachFromConversation(seq: number): void {
    this.#db.run('UPDATE runs SET key = NULL, input_digest = NULL, conversation = NULL WHERE seq = ?', seq);
  }

  list(filter: RunFilter & { limit: number }): RunRow[] {
    const { status, name, key, release, actor, user, conversation, approver, due, before, limit } = filter;
    const conditions: [string, ...SqlValue[]][] = [['TRUE']];
    if (status !== undefined) conditions.push(['status = ?', status]);
    if (name !== undefined) conditions.push(['name = ?', name]);
    if (key !== undefined) conditions.push(['key IN (?, ?)', JSON.stringify(key), hashedColumn(JSON.stringify(key))]);
    if (release !== undefined) conditions.push(['instr(release, ?) = 1', release]);
    if (actor !== undefined) conditions.push(['actor = ?', JSON.stringify(actor)]);
    if (user !== undefined) conditions.push(['ifnull(user, actor) = ?', JSON.stringify(user)]);
    if (conversation !== undefined) conditions.push(['conversation = ?', JSON.stringify(conversation)]);
    if (approver && !approver.administrator) {
      const { roles = [], cancels, decides } = approver;
      conditions.push(['actor NOT IN (?, ?)', JSON.stringify(approver.name), JSON.stringify(mcpActor(approver.name))]);
      conditions.push(['user IS NOT ?', JSON.stringify(approver.name)]);
      conditions.push([MAY_APPROVE, Number(cancels === true), Number(decides !== false), JSON.stringify(roles)]);
    }
    if (before !== undefined) conditions.push(['seq < ?', this.find(before).seq]);
    if (due) {
      const withWork = "SELECT seq FROM runs WHERE status = 'running' UNION ALL SELECT run FROM waits WHERE due <= ?";
      conditions.push([`seq IN (${withWork})`, Date.now()]);
      conditions.push([UNOWNED, JSON.stringify(this.#livingOwners())], [NOT_SET_ASIDE]);
    }
    const where = conditions.map(([sql]) => sql).join(' AND ');
    const params = conditions.flatMap(([, ...values]) => values);
    const sql = approver
      ? `SELECT runs.* FROM waits INDEXED BY waits_for_people CROSS JOIN runs ON seq = run
         WHERE waits.kind IN ('approval', 'interrupted') AND answer IS NULL AND ${where} GROUP BY run ORDER BY run DESC`
      : `SELECT * FROM runs WHERE ${where} ORDER BY seq DESC`;
    return this.#db.all(`${sql} LIMIT ?`, ...params, limit);
  }

  /** Yields the runs in a window, oldest first. Each page scans a fixed range of rows, so no query takes long. */
  *within({ name, release, since, until }: StatsWindow): Generator<RunSummaryRow[]> {
    const sql = `SELECT seq, id, kind, name, release, status, started_at, ended_at, pruned_at, actor, user, conversation, score
                 FROM runs WHERE seq > ? AND seq <= ? AND started_at >= ? AND started_at < ?
                 AND name = ifnull(?, name) AND instr(release, ?) = 1`;
    const filter = [since === null ? 0 : Date.parse(since), Date.parse(until), name, release ?? ''];
    const last = this.latest()?.seq ?? 0;
    for (let from = 0; from < last; from += SCAN_PAGE_SIZE) {
      yield this.#db.all(sql, from, from + SCAN_PAGE_SIZE, ...filter);
    }
  }

  /**
   * Makes this process the run's owner, unless the run has ended or has a live owner. Returns the row as it was before.
   */
  claim(seq: number): RunRow | undefined {
    const row = this.get(seq);
    if (hasEnded(row.status) || this.#lease.isAlive(row.owner)) return undefined;
    if (row.owner !== null) this.#lease.revoke(row.owner);
    this.setStatus(seq, 'running', 'owned');
    return row;
  }

  setStatus(seq: number, status: 'running' | 'waiting', ownership: 'owned' | 'free'): void {
    const owner = ownership === 'owned' ? (this.#lease.id as string) : null;
    this.#db.run('UPDATE runs SET status = ?, owner = ? WHERE seq = ?', status, owner, seq);
  }

  end(seq: number, ending: Ending, at: number): void {
    const sql = 'UPDATE runs SET status = ?, owner = NULL, ended_at = ?, ending = ? WHERE seq = ?';
    this.#db.run(sql, ending.status, at, JSON.stringify(ending), seq);
  }

  addTokens(seq: number, { input, output }: TokenUsage): void {
    const sums = 'tokens_in = ifnull(tokens_in, 0) + ?, tokens_out = ifnull(tokens_out, 0) + ?';
    this.#db.run(`UPDATE runs SET ${sums} WHERE seq = ?`, input, output, seq);
  }

  setCost(seq: number, cost: number): void {
    this.#db.run('UPDATE runs SET cost = ? WHERE seq = ?', cost, seq);
  }

  setFeedback(seq: number, { score, comment }: Feedback): void {
    this.#db.run('UPDATE runs SET score = ?, comment = ? WHERE seq = ?', score, JSON.stringify(comment), seq);
  }

  /** Records a call that may or may not have had its effect. The table of such calls is named `doubts`. */
  addUncertainCall(seq: number, path: string, tool: string): void {
    this.#db.run('INSERT OR IGNORE INTO doubts VALUES (?, ?, ?)', seq, path, tool);
  }

  uncertainCallsOf(seq: number): { path: string; tool: string }[] {
    return this.#db.all('SELECT path, tool FROM doubts WHERE run = ?', seq);
  }

  latest(): RunRow | undefined {
    return this.#db.get('SELECT * FROM runs ORDER BY seq DESC LIMIT 1');
  }

  hasUnfinished(release: string): boolean {
    return this.#db.get(`SELECT 1 FROM runs WHERE ${ON_RELEASE} AND ended_at IS NULL LIMIT 1`, release) !== undefined;
  }

  unfinishedOn(release: string, limit: number): { count: number; newest: RunRow[] } {
    const from = `FROM runs WHERE ${ON_RELEASE} AND ended_at IS NULL`;
    const { count } = this.#db.get(`SELECT count(*) AS count ${from}`, release) as { count: number };
    return { count, newest: this.#db.all(`SELECT * ${from} ORDER BY seq DESC LIMIT ?`, release, limit) };
  }

  hasUnpruned(release: string): boolean {
    return this.#db.get(`SELECT 1 FROM runs WHERE ${ON_RELEASE} LIMIT 1`, release) !== undefined;
  }

  unowned(except: number[]): UnownedRuns {
    const isFree = `${UNOWNED} AND seq NOT IN (SELECT value FROM json_each(?)) AND ${NOT_SET_ASIDE}`;
    const others = [JSON.stringify(this.#livingOwners()), JSON.stringify(except)];
    return {
      dueIn: (queue, now, limit) => {
        const sql = `SELECT seq FROM waits INDEXED BY waits_by_queue CROSS JOIN runs ON seq = run
                     WHERE queue = ? AND due <= ? AND ended_at IS NULL AND ${isFree} ORDER BY due LIMIT ?`;
        return this.#db.all<{ seq: number }>(sql, queue, now, ...others, limit).map(({ seq }) => seq);
      },
      interrupted: (names, limit) => {
        const sql = `SELECT seq, name FROM runs WHERE status = 'running'
                     AND name NOT IN (SELECT value FROM json_each(?)) AND ${isFree} LIMIT ?`;
        return this.#db.all(sql, JSON.stringify(names), ...others, limit);
      },
    };
  }

  #livingOwners(): string[] {
    const owners = this.#db.all<{ id: string }>('SELECT id FROM owners');
    return owners.map(({ id }) => id).filter((id) => this.#lease.isAlive(id));
  }
}
