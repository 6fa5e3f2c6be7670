import { closeSync, fdatasyncSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../../plan/user-error.ts';
import { Database, isBusy } from '../../core/sqlite.ts';
import { ConversationTable } from './conversations.ts';
import { CrashCounter } from './crashes.ts';
import { DailyCostTable } from './daily-costs.ts';
import { DeploymentTable } from './deployments.ts';
import { DiskSpace } from './disk-space.ts';
import { EventTable } from './events.ts';
import { hasLiveProcess, ServerRegistry } from './file-lock.ts';
import { makeStateFolder, OWNERS_FOLDER, STORE_FILE } from './folder.ts';
import { JournalTable } from './journal.ts';
import { Lease } from './lease.ts';
import { LockTable } from './locks.ts';
import { Pruner } from './pruning.ts';
import { RateTable } from './rates.ts';
import { RunTable } from './runs.ts';
import { MIGRATIONS, STORE_FORMAT } from './schema.ts';
import { TokenTable } from './tokens.ts';
import { ReceiptTable, ScheduleTable } from './triggers.ts';
import { WaitTable } from './waits.ts';

const BUSY_TIMEOUT = 60_000;
/**
 * The write-ahead log is kept short so that it is soon overwritten, because syncing a file is much cheaper when it has
 * not grown.
 */
const LOG_PAGES = 256;

/**
 * The SQLite database of a state folder, with one member for each group of tables. Make every change inside
 * `transaction`.
 */
export class Store {
  readonly state: string;
  readonly lease: Lease;
  readonly runs: RunTable;
  readonly crashes: CrashCounter;
  readonly journal: JournalTable;
  readonly waits: WaitTable;
  readonly locks: LockTable;
  readonly deployments: DeploymentTable;
  readonly events: EventTable;
  readonly pruner: Pruner;
  readonly space: DiskSpace;
  readonly rates: RateTable;
  readonly conversations: ConversationTable;
  readonly dailyCosts: DailyCostTable;
  readonly servers: ServerRegistry;
  readonly receipts: ReceiptTable;
  readonly schedules: ScheduleTable;
  readonly tokens: TokenTable;
  readonly #db: Database;
  #log: number | undefined;

  /** Opens the store without changing an existing one. Call `prepare` next. */
  constructor(state: string) {
    makeStateFolder(state);
    const db = new Database(join(state, STORE_FILE));
    this.state = state;
    this.#db = db;
    this.lease = new Lease(db, join(state, OWNERS_FOLDER));
    this.runs = new RunTable(db, this.lease);
    this.crashes = new CrashCounter(db, state);
    this.journal = new JournalTable(db);
    this.waits = new WaitTable(db);
    this.locks = new LockTable(db, this.waits, this.lease);
    this.deployments = new DeploymentTable(db);
    this.events = new EventTable(db, this.waits);
    this.pruner = new Pruner(db, this.journal);
    this.space = new DiskSpace(db, state);
    this.rates = new RateTable(db);
    this.conversations = new ConversationTable(db);
    this.dailyCosts = new DailyCostTable(db);
    this.servers = new ServerRegistry(state);
    this.receipts = new ReceiptTable(db);
    this.schedules = new ScheduleTable(db);
    this.tokens = new TokenTable(db);
    try {
      db.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT}`);
      this.#format();
    } catch (error) {
      db.close();
      throw error;
    }
  }

  /** Creates the tables of a new store, or migrates an older one. */
  prepare(): void {
    this.#db.exec('PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 33554432');
    this.#db.exec(`PRAGMA wal_autocheckpoint = ${LOG_PAGES}`);
    // Deleted and replaced data is always zeroed. Otherwise `prune` would have to find it in the free pages.
    this.#db.exec('PRAGMA secure_delete = ON');
    this.#useWriteAheadLog();
    if (this.#format() < STORE_FORMAT) this.transaction(() => this.#migrate());
  }

  /**
   * Does the work atomically. Once this returns, the change survives a crash of the process. After `sync`, it survives
   * a power failure.
   */
  transaction<T>(work: () => T): T {
    this.#db.runWithoutResult('BEGIN IMMEDIATE');
    try {
      const result = work();
      this.#db.runWithoutResult('COMMIT');
      return result;
    } catch (error) {
      this.#rollBack();
      throw error;
    }
  }

  /** Does several reads that all see the same state. */
  snapshot<T>(read: () => T): T {
    this.#db.run('BEGIN');
    try {
      return read();
    } finally {
      this.#rollBack();
    }
  }

  /**
   * Flushes the write-ahead log, as `synchronous = FULL` would at every commit. That setting cannot change inside a
   * transaction, which is where the need becomes known. SQLite holds no lock on the log, so opening it here is safe.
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
    // Another process may have migrated the store while this one waited for the transaction.
    const format = this.#format();
    if (format === STORE_FORMAT) return;
    if (format > 0 && hasLiveProcess(this.state)) {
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
        // This lets `prune` shrink the file gradually. It can be set only before the first page is written.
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
