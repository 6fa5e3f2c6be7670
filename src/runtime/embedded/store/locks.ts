import type { RequestOf } from '../../../engine/host.ts';
import { type LockQueues, type LockRequest, resolveDeadlock } from '../../core/deadlock.ts';
import type { RunStatus } from '../../core/runtime.ts';
import type { Database } from '../../core/sqlite.ts';
import type { Lease } from './lease.ts';
import type { RequestId, WaitTable } from './waits.ts';

interface LockRow extends RequestId {
  seq: number;
  name: string;
  key: string;
  /** The keys of the lock requests that enclose this one, as JSON text. */
  holding: string;
  is_cleanup: number;
}

const GRANTED = { value: null };

/**
 * Named locks, granted first come, first served. A request's wait is answered with the grant or with a deadlock
 * failure.
 */
export class LockTable {
  readonly #db: Database;
  readonly #waits: WaitTable;
  readonly #lease: Lease;
  readonly #queues: LockQueues<LockRequest<number> & RequestId> = {
    holderOf: (name) => this.#holder(JSON.stringify(name)),
    queuedBy: (run) =>
      this.#queued(run).map(({ row }) => ({
        ...row,
        name: JSON.parse(row.name),
        holding: JSON.parse(row.holding),
        isCleanup: row.is_cleanup === 1,
      })),
    refuse: (request, outcome) => {
      this.leave(request.run, request.key);
      this.#waits.answer(request, outcome);
    },
  };

  constructor(db: Database, waits: WaitTable, lease: Lease) {
    this.#db = db;
    this.#waits = waits;
    this.#lease = lease;
  }

  /** Queues a request for a lock. Returns true if the request has to wait. */
  request(id: RequestId, { name: plainName, key, holding, isCleanup }: RequestOf<'lock'>): boolean {
    const name = JSON.stringify(plainName);
    const { run, ordinal } = id;
    const isHeld = this.#holder(name) !== undefined;
    const deadlock =
      isHeld && resolveDeadlock(this.#queues, { run, ordinal, name: plainName, key, holding, isCleanup });
    if (deadlock) {
      this.#waits.answer(id, deadlock);
      return false;
    }
    const sql = 'INSERT INTO locks (name, run, ordinal, key, holding, is_cleanup) VALUES (?, ?, ?, ?, ?, ?)';
    this.#db.run(sql, name, run, ordinal, key, JSON.stringify(holding), Number(isCleanup));
    if (!isHeld) this.#waits.answer(id, GRANTED);
    return isHeld;
  }

  /** Releases the lock, or leaves its queue. */
  leave(run: number, key: string): void {
    const left = this.#db.get<LockRow>('DELETE FROM locks WHERE run = ? AND key = ? RETURNING *', run, key);
    const next = left && this.#holder(left.name);
    if (next && next.seq > left.seq) this.#waits.answer(next, GRANTED);
  }

  leaveAll(run: number): void {
    for (const { key } of this.#db.all<LockRow>('SELECT key FROM locks WHERE run = ? ORDER BY seq DESC', run))
      this.leave(run, key);
  }

  /**
   * Whether the run waits for a lock whose holder is running, directly or through other locks, so that it will get its
   * turn without outside help.
   */
  isBehindActiveRun(run: number, seen = new Set<number>()): boolean {
    seen.add(run);
    return this.#queued(run).some(({ holder }) => {
      if (seen.has(holder.run)) return false;
      const sql = 'SELECT status, owner FROM runs WHERE seq = ?';
      const state = this.#db.get<{ status: RunStatus; owner: string | null }>(sql, holder.run);
      return state?.status === 'running' ? this.#lease.isAlive(state.owner) : this.isBehindActiveRun(holder.run, seen);
    });
  }

  /** The number of requests that hold the lock or wait for it. */
  queueLength(name: string): number {
    const sql = 'SELECT count(*) AS count FROM locks WHERE name = ?';
    return (this.#db.get(sql, JSON.stringify(name)) as { count: number }).count;
  }

  /** Returns the run that holds the lock. */
  holderOf(name: string): number | undefined {
    return this.#holder(JSON.stringify(name))?.run;
  }

  #holder(name: string): LockRow | undefined {
    return this.#db.get('SELECT * FROM locks WHERE name = ? ORDER BY seq LIMIT 1', name);
  }

  #queued(run: number): { row: LockRow; holder: LockRow }[] {
    return this.#db
      .all<LockRow>('SELECT * FROM locks WHERE run = ?', run)
      .map((row) => ({ row, holder: this.#holder(row.name) as LockRow }))
      .filter(({ row, holder }) => holder.seq !== row.seq);
  }
}
