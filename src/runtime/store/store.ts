import { closeSync, fdatasyncSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../plan/user-error.ts';
import { Crashes } from './crashes.ts';
import { Deployments } from './deployments.ts';
import { Events } from './events.ts';
import { hasLivingProcess } from './file-lock.ts';
import { makeStateFolder, OWNERS_FOLDER, STORE_FILE } from './folder.ts';
import { Journal } from './journal.ts';
import { Lease } from './lease.ts';
import { Locks } from './locks.ts';
import { Pruning } from './pruning.ts';
import { Rates } from './rates.ts';
import { Receipts } from './receipts.ts';
import { Runs } from './runs.ts';
import { Schedules } from './schedules.ts';
import { Servers } from './servers.ts';
import { Space } from './space.ts';
import { Database, isBusy } from './sqlite.ts';
import { MIGRATIONS, STORE_FORMAT } from './tables.ts';
import { Tokens } from './tokens.ts';
import { Waits } from './waits.ts';

const BUSY_TIMEOUT = 60_000;
/** A short log is soon written over, and syncing a file is much cheaper when it has not grown. */
const LOG_PAGES = 256;

/** The run store of a state folder. Whatever changes it does so inside `transaction`. */
export class Store {
  readonly state: string;
  readonly lease: Lease;
  readonly runs: Runs;
  readonly crashes: Crashes;
  readonly journal: Journal;
  readonly waits: Waits;
  readonly locks: Locks;
  readonly deployments: Deployments;
  readonly events: Events;
  readonly pruning: Pruning;
  readonly space: Space;
  readonly rates: Rates;
  readonly servers: Servers;
  readonly receipts: Receipts;
  readonly schedules: Schedules;
  readonly tokens: Tokens;
  readonly #db: Database;
  #log: number | undefined;

  /** Changes nothing in a store that exists. Call `prepare` next. */
  constructor(state: string) {
    makeStateFolder(state);
    const db = new Database(join(state, STORE_FILE));
    this.state = state;
    this.#db = db;
    this.lease = new Lease(db, join(state, OWNERS_FOLDER));
    this.runs = new Runs(db, this.lease);
    this.crashes = new Crashes(db, state);
    this.journal = new Journal(db);
    this.waits = new Waits(db);
    this.locks = new Locks(db, this.waits, this.lease);
    this.deployments = new Deployments(db);
    this.events = new Events(db, this.waits);
    this.pruning = new Pruning(db, this.journal);
    this.space = new Space(db, state);
    this.rates = new Rates(db);
    this.servers = new Servers(state);
    this.receipts = new Receipts(db);
    this.schedules = new Schedules(db);
    this.tokens = new Tokens(db);
    try {
      db.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT}`);
      this.#format();
    } catch (error) {
      db.close();
      throw error;
    }
  }

  /** Makes the tables of a new store, and migrates an older one. */
  prepare(): void {
    this.#db.exec('PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 33554432');
    this.#db.exec(`PRAGMA wal_autocheckpoint = ${LOG_PAGES}`);
    // What is deleted or replaced at any time is zeroed, or `prune` would have to find it in the free pages.
    this.#db.exec('PRAGMA secure_delete = ON');
    this.#useWriteAheadLog();
    if (this.#format() < STORE_FORMAT) this.transaction(() => this.#migrate());
  }

  /** Once it returns, the change survives the process. It survives the machine after `sync`. */
  transaction<T>(work: () => T): T {
    this.#db.perform('BEGIN IMMEDIATE');
    try {
      const result = work();
      this.#db.perform('COMMIT');
      return result;
    } catch (error) {
      this.#rollBack();
      throw error;
    }
  }

  /** Reads that see one moment. */
  snapshot<T>(read: () => T): T {
    this.#db.run('BEGIN');
    try {
      return read();
    } finally {
      this.#rollBack();
    }
  }

  /**
   * What `synchronous = FULL` would do at every commit. That setting cannot change inside a transaction, which is
   * where we learn whether it is needed. SQLite holds no lock on the log, so it is safe to open.
   */
  sync(): void {
    this.#log ??= openSync(join(this.state, `${STORE_FILE}-wal`), 'r+');
    fdatasyncSync(this.#log);
  }

  close(): void {
    this.lease.abandon();
    if (this.#log !== undefined) closeSync(this.#log);
    this.#db.close();
    this.space.close();
  }

  #rollBack(): void {
    try {
      this.#db.run('ROLLBACK');
    } catch {
      // After some errors, a full disk among them, SQLite has rolled back already.
    }
  }

  #migrate(): void {
    // Another process may have done it while this one waited for the transaction.
    const format = this.#format();
    if (format === STORE_FORMAT) return;
    if (format > 0 && hasLivingProcess(this.state)) {
      throw new UserError(
        `An older Tenon is at work on the state folder ${this.state}, and could not go on once this one had upgraded ` +
          `it from format ${format} to ${STORE_FORMAT}. Stop that server or program first. Nothing was changed.`,
      );
    }
    for (const statements of MIGRATIONS.slice(format)) this.#db.exec(statements);
    this.#db.exec(`PRAGMA user_version = ${STORE_FORMAT}`);
  }

  /** A new store has format 0. */
  #format(): number {
    const format = this.#db.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0;
    if (format <= STORE_FORMAT) return format;
    throw new UserError(
      `The state folder ${this.state} has format ${format}, and this Tenon reads format ${STORE_FORMAT}. ` +
        'Use a newer Tenon. Nothing was changed.',
    );
  }

  /** When two processes make this switch at once, SQLite fails one of them without waiting. */
  #useWriteAheadLog(): void {
    for (const deadline = Date.now() + BUSY_TIMEOUT; ; ) {
      try {
        // It lets `prune` shrink the file bit by bit, and can be set only before the first page is written.
        if (this.#format() === 0) this.#db.exec('PRAGMA auto_vacuum = INCREMENTAL');
        this.#db.exec('PRAGMA journal_mode = WAL');
        return;
      } catch (error) {
        if (!isBusy(error) || Date.now() > deadline) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
      }
    }
  }
}
