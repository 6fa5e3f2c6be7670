// Reads and writes the text of tenon.lock.
import type { CatalogCode } from './catalog-code.ts';
import { lockEntries } from './hashes.ts';

export const LOCK_FILE = 'tenon.lock';
const LOCK_FORMAT = 1;
const HEADER = `# The code that this catalog's tools run. \`tenon lock\` writes this file, and mends a merge conflict in it.\nformat ${LOCK_FORMAT}\n`;
const ENTRY = /^("(?:[^"\\\p{Cc}]|\\["\\bfnrt]|\\u[0-9a-f]{4})*"|[^\s"]+)\s+sha256:([0-9a-f]{64})$/u;

export interface LockLine {
  entry: string;
  hash: string;
  line: number;
}

export interface LockFile {
  lines: LockLine[];
  /**
   * Says why the file cannot be used. A file in a newer format than this Tenon knows must not be rewritten either.
   */
  error?: { line: number; message: string; isNewerFormat?: true };
}

/** Writes an empty line between entries, because git treats changes to neighbouring lines as a merge conflict. */
export function renderLock(code: CatalogCode): string {
  const written = (entry: string): string => (/^#|[\s"\p{Cc}]/u.test(entry) ? JSON.stringify(entry) : entry);
  return HEADER + [...lockEntries(code)].map(([entry, hash]) => `\n${written(entry)} sha256:${hash}\n`).join('');
}

/** Accepts entries in any order and more than once, because a union merge leaves them that way. */
export function parseLock(bytes: Buffer): LockFile {
  const rows = new TextDecoder()
    .decode(bytes)
    .split('\n')
    .map((text, index) => ({ text: text.trim(), line: index + 1 }))
    .filter(({ text }) => text !== '' && !text.startsWith('#'));
  const reject = (line: number, message: string): LockFile => ({ lines: [], error: { line, message } });
  const formatOf = (text: string): number => Number(/^format\s+(\d+)$/.exec(text)?.[1]);

  const newer = rows.find(({ text }) => formatOf(text) > LOCK_FORMAT);
  if (newer) {
    const message = `${LOCK_FILE} has format ${formatOf(newer.text)}, and this Tenon knows only format ${LOCK_FORMAT}.`;
    return { lines: [], error: { line: newer.line, message, isNewerFormat: true } };
  }
  const marker = rows.find(({ text }) => /^([<=>|])\1{6}(\s|$)/.test(text));
  if (marker) return reject(marker.line, `${LOCK_FILE} has a merge conflict marker.`);
  if (!rows.some(({ text }) => formatOf(text) === LOCK_FORMAT)) {
    return reject(rows[0]?.line ?? 1, `Expected ${LOCK_FILE} to start with the line \`format ${LOCK_FORMAT}\`.`);
  }

  const lines: LockLine[] = [];
  for (const { text, line } of rows) {
    if (formatOf(text) === LOCK_FORMAT) continue;
    const [, entry, hash] = ENTRY.exec(text) ?? [];
    if (!entry || !hash) return reject(line, `Expected a path and its sha256 hash on this line of ${LOCK_FILE}.`);
    lines.push({ entry: entry.startsWith('"') ? JSON.parse(entry) : entry, hash, line });
  }
  return { lines };
}
