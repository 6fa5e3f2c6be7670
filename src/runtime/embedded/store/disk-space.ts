import { statfsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Database } from '../../core/sqlite.ts';
import { STORE_FILE } from './folder.ts';
import { PageFile } from './pages.ts';

/** How many milliseconds writers may be blocked while emptying the write-ahead log waits for a reader. */
const READER_WAIT = 20;

/** Maintains the store's files for `prune`: gives free space back, and removes leftover copies of deleted data. */
export class DiskSpace {
  readonly #db: Database;
  readonly #state: string;
  #pages: PageFile | undefined;

  constructor(db: Database, state: string) {
    this.#db = db;
    this.#state = state;
  }

  usedBytes(): number {
    return (this.#pragma('page_count') - this.#pragma('freelist_count')) * this.#pragma('page_size');
  }

  /** Cuts free pages off the file, one at a time. Yields the bytes of each. */
  *shrink(): Generator<number> {
    const size = this.#pragma('page_size');
    for (let left = this.#pragma('freelist_count'); left > 0; left--) {
      this.#db.exec('PRAGMA incremental_vacuum(1)');
      yield size;
    }
  }

  /** A rewrite makes one copy in a temporary file and one in the log. */
  hasRoomToRewrite(): boolean {
    const { bavail, bsize } = statfsSync(this.#state);
    return bavail * bsize > 3 * this.usedBytes();
  }

  /** Rewrites the file. This leaves no copies of deleted rows, but blocks every other process until it is done. */
  rewrite(): void {
    this.#db.exec('VACUUM');
  }

  get pages(): PageFile {
    this.#pages ??= new PageFile(join(this.#state, STORE_FILE), this.#pragma('page_size'));
    return this.#pages;
  }

  /**
   * Zeroes the leftover copies of deleted data in these pages. Call this inside a transaction. Returns false, having
   * done nothing, if the log has newer pages than the file.
   */
  clearResidue(numbers: number[]): boolean {
    if (statSync(join(this.#state, `${STORE_FILE}-wal`)).size > 0) return false;
    for (const number of numbers) this.pages.clear(number);
    // Any commit makes the other processes drop their cached pages, from which they would write the residue back.
    this.#db.exec(`PRAGMA user_version = ${this.#pragma('user_version')}`);
    return true;
  }

  /** Call this after the connection is closed. */
  close(): void {
    this.#pages?.close();
  }

  /** Empties the write-ahead log. Returns false if another process is using it. */
  emptyLog(): boolean {
    const usual = this.#pragma('busy_timeout');
    this.#db.exec(`PRAGMA busy_timeout = ${READER_WAIT}`);
    try {
      return !this.#db.get<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)')?.busy;
    } finally {
      this.#db.exec(`PRAGMA busy_timeout = ${usual}`);
    }
  }

  #pragma(name: string): number {
    return Object.values(this.#db.get(`PRAGMA ${name}`) as object)[0];
  }
}
