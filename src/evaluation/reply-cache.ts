// Keeps models' replies between evaluations, in the user's cache folder.
import { join } from 'node:path';
import { installedAddon, trustedCacheFolder } from '../compiler/lazy.ts';
import type { Outcome } from '../engine/outcome.ts';
import { UserError } from '../plan/user-error.ts';
import { Database, loadSqlite } from '../runtime/core/sqlite.ts';

export interface TimedOutcome {
  outcome: Outcome;
  /** How long the model took, in milliseconds. */
  duration: number;
}

/** A reply is dropped at this age even if it is in use, because a provider may change the model behind a name. */
const MAX_AGE = 30 * 86_400_000;

/** Each reply is committed as it arrives, so an evaluation that is interrupted loses only the requests in flight. */
export class ReplyCache {
  readonly #database: Database;

  private constructor(path: string) {
    loadSqlite(installedAddon);
    try {
      this.#database = new Database(path);
      this.#database.exec(`
        PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
        CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, stored_at INTEGER NOT NULL, reply TEXT NOT NULL);`);
      this.#database.run('DELETE FROM replies WHERE stored_at < ?', Date.now() - MAX_AGE);
    } catch (error) {
      throw new UserError(
        `The cache ${path} cannot be used: ${(error as Error).message}. Delete it, or use --no-cache.`,
      );
    }
  }

  /** Returns undefined if there is no cache folder that can be trusted. */
  static open(catalog: string): ReplyCache | undefined {
    const folder = trustedCacheFolder(catalog, 'replies');
    return folder === undefined ? undefined : new ReplyCache(join(folder, 'replies-1.sqlite'));
  }

  get(key: string): TimedOutcome | undefined {
    const row = this.#database.get<{ reply: string }>('SELECT reply FROM replies WHERE key = ?', key);
    return row && JSON.parse(row.reply);
  }

  set(key: string, reply: TimedOutcome): void {
    const sql = 'INSERT OR REPLACE INTO replies VALUES (?, ?, ?)';
    this.#database.runWithoutResult(sql, key, Date.now(), JSON.stringify(reply));
  }

  close(): void {
    this.#database.close();
  }
}
