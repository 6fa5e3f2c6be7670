// The `conversations` table, and the `entries` table that holds their messages.
import {
  applyUpdate,
  type ConversationEntry,
  type ConversationHead,
  type ConversationUpdate,
  EMPTY_CONVERSATION,
  textOfEntry,
} from '../../../engine/chat/conversation.ts';
import {
  type ConversationAddress,
  type ConversationFilter,
  type ConversationRecord,
  titleOf,
} from '../../core/conversations.ts';
import type { Database } from '../../core/sqlite.ts';

/** Most agents want only the latest entries, so the first page is small and each later one is larger. */
const PAGE_SIZES = { first: 16, largest: 512 };

const AT_ADDRESS = 'owner = ? AND id = ? AND name = ?';
const paramsOf = ({ owner, id, name }: ConversationAddress): string[] =>
  [owner, id, name].map((text) => JSON.stringify(text));

export class ConversationTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  head(address: ConversationAddress): ConversationHead {
    const sql = `SELECT head FROM conversations WHERE ${AT_ADDRESS}`;
    const row = this.#db.get<{ head: string }>(sql, ...paramsOf(address));
    return row ? JSON.parse(row.head) : EMPTY_CONVERSATION;
  }

  /** Applies an update to the conversation whose head is `before`. The first entry creates the conversation. */
  update(address: ConversationAddress, before: ConversationHead, update: ConversationUpdate): void {
    const { entry } = update;
    if (!entry) return;
    const title = JSON.stringify(before.length === 0 ? titleOf(textOfEntry(entry)) : '');
    const { seq } = this.#db.get(
      `INSERT INTO conversations (owner, id, name, title, head, created_at, updated_at) VALUES (?, ?, ?, ?, ?, ?, ?)
       ON CONFLICT DO UPDATE SET head = excluded.head, updated_at = excluded.updated_at RETURNING seq`,
      ...[...paramsOf(address), title, JSON.stringify(applyUpdate(before, update)), entry.at, entry.at],
    ) as { seq: number };
    this.#db.runWithoutResult('INSERT INTO entries VALUES (? << 32 | ?, ?)', seq, before.length, JSON.stringify(entry));
  }

  list(owner: string, { name, id, offset = 0, limit }: ConversationFilter): ConversationRecord[] {
    const sql = `SELECT id, name, title, head ->> 'length' AS length, created_at, updated_at FROM conversations
                 WHERE owner = ? ${id === undefined ? '' : 'AND id = ?'} AND name = ifnull(?, name)
                 ORDER BY updated_at DESC, seq DESC LIMIT ? OFFSET ?`;
    const texts = [owner, ...(id === undefined ? [] : [id]), name].map((text) => JSON.stringify(text) ?? null);
    return this.#db.all<ConversationRecord>(sql, ...texts, limit, offset).map((row) => ({
      ...row,
      owner,
      id: JSON.parse(row.id),
      name: JSON.parse(row.name),
      title: JSON.parse(row.title),
    }));
  }

  entries(address: ConversationAddress, from: number, to: number): ConversationEntry[] {
    const sql = `SELECT entry FROM conversations CROSS JOIN entries
                 WHERE ${AT_ADDRESS} AND place >= (seq << 32 | ?) AND place < (seq << 32 | ?) ORDER BY place`;
    return this.#db.all<{ entry: string }>(sql, ...paramsOf(address), from, to).map(({ entry }) => JSON.parse(entry));
  }

  /** Yields the first `length` entries, newest first. */
  *newestFirst(address: ConversationAddress, length: number): Generator<ConversationEntry> {
    for (let to = length, size = PAGE_SIZES.first; to > 0; to -= size, size = Math.min(2 * size, PAGE_SIZES.largest)) {
      yield* this.entries(address, Math.max(0, to - size), to).reverse();
    }
  }

  delete(address: ConversationAddress): void {
    const sql = `DELETE FROM conversations WHERE ${AT_ADDRESS} RETURNING seq`;
    const seq = this.#db.get<{ seq: number }>(sql, ...paramsOf(address))?.seq;
    if (seq !== undefined)
      this.#db.run('DELETE FROM entries WHERE place >= ? << 32 AND place < (? + 1) << 32', seq, seq);
  }
}
