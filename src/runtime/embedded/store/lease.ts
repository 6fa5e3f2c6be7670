import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { killChildrenOf, WATCHDOG_PIPE_PREFIX } from '../../calls/watchdog.ts';
import type { Database } from '../../core/sqlite.ts';
import { isLocked, lockFile } from './file-lock.ts';
import { STORE_FORMAT } from './schema.ts';

const LEASE_DURATION = 30_000;
const RENEW_AFTER = 5_000;
const NOTIFICATION_TIMEOUT = 2_000;
const HAS_RUNNING_RUN = "EXISTS (SELECT 1 FROM runs WHERE status = 'running' AND owner = owners.id)";

/** All processes of a machine share this clock, and setting the date does not move it. */
const monotonic = (): number => Number(process.hrtime.bigint() / 1_000_000n);

/**
 * `held with changes` means that the lease is held and that the owner has been notified of a change: a wait was
 * answered, or a release was deployed. The notification is the column `mail`.
 */
type LeaseStatus = 'lost' | 'held with changes' | 'held';

/**
 * This process's claim on the runs that it owns. It is one row in `owners`, which a process that takes over a run
 * deletes. An owner also keeps a file locked. The operating system frees that lock however the process dies, so a death
 * is noticed at once, even if the process id is reused. The lease's expiry is for a process that is alive but stuck.
 */
export class Lease {
  id: string | undefined;
  readonly #db: Database;
  readonly #folder: string;
  #unlock: (() => void) | undefined;
  #renewAt = 0;

  constructor(db: Database, folder: string) {
    this.#db = db;
    this.#folder = folder;
  }

  status(): LeaseStatus {
    const row = this.#db.get<{ mail: number }>('SELECT mail FROM owners WHERE id = ?', this.id ?? null);
    return row ? (row.mail ? 'held with changes' : 'held') : 'lost';
  }

  needsRenewal(): boolean {
    return monotonic() >= this.#renewAt;
  }

  /**
   * Renews the lease. Every transaction that advances runs begins with this. After `lost`, the process has a new lease
   * and no runs.
   */
  confirm(): LeaseStatus {
    const status = this.status();
    if (status === 'lost') this.#take();
    if (status !== 'held' || this.needsRenewal()) {
      const now = monotonic();
      const sql = 'INSERT OR REPLACE INTO owners (id, expires, format, watchdogs) VALUES (?, ?, ?, ?)';
      this.#db.run(sql, this.id as string, now + LEASE_DURATION, STORE_FORMAT, WATCHDOG_PIPE_PREFIX);
      this.#renewAt = now + RENEW_AFTER;
    }
    return status;
  }

  isAlive(owner: string | null): boolean {
    if (owner === null) return false;
    if (owner === this.id) return true;
    const row = this.#db.get<{ expires: number }>('SELECT expires FROM owners WHERE id = ?', owner);
    return row !== undefined && row.expires > monotonic() && isLocked(join(this.#folder, owner));
  }

  /**
   * Resolves once the owners of running runs (or only `owner`) have seen their notification, and so have taken back the
   * calls that a cancellation or a deployment stops. It gives up on a stuck owner, which sees it at its next commit.
   */
  async untilOwnersNotified(owner?: string | null): Promise<void> {
    const sql = `SELECT id FROM owners WHERE mail AND ${HAS_RUNNING_RUN}`;
    let unread = this.#db.all<{ id: string }>(sql).filter(({ id }) => owner === undefined || id === owner);
    for (const deadline = monotonic() + NOTIFICATION_TIMEOUT; unread.length > 0 && monotonic() < deadline; ) {
      await sleep(2);
      unread = unread.filter(({ id }) => this.#db.get(`${sql} AND id = ?`, id) && this.isAlive(id));
    }
  }

  /**
   * Ends another process's lease. Its commands are killed first, so that none is still running when the new owner
   * repeats its call, or when another run gets its lock.
   */
  revoke(owner: string): void {
    const sql = `SELECT watchdogs FROM owners WHERE id = ? AND watchdogs != ? AND ${HAS_RUNNING_RUN}`;
    const running = this.#db.get<{ watchdogs: string }>(sql, owner, WATCHDOG_PIPE_PREFIX);
    if (running) killChildrenOf(running.watchdogs);
    this.#db.run('DELETE FROM owners WHERE id = ?', owner);
    rmSync(join(this.#folder, owner), { force: true });
  }

  /** Gives up every run at once. It writes nothing, so it works on a full disk. */
  abandon(): void {
    this.#unlock?.();
    this.#unlock = undefined;
    this.id = undefined;
  }

  #take(): void {
    this.abandon();
    for (const { id } of this.#db.all<{ id: string }>('SELECT id FROM owners')) if (!this.isAlive(id)) this.revoke(id);
    this.id = randomUUID();
    this.#unlock = lockFile(join(this.#folder, this.id));
  }
}
