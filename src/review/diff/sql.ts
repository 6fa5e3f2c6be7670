// `diff --sql`: writes a change as the SQL statements that update the base's snapshot to the head's.
import { codeHasher } from '../../compiler/index.ts';
import {
  createStatement,
  type SnapshotRow,
  type SnapshotRows,
  type SnapshotValue,
  TABLES,
  type TableName,
} from '../../plan/snapshot/tables.ts';
import { snapshotRows } from '../../plan/snapshot/write.ts';
import { UserError } from '../../plan/user-error.ts';
import { unicodeEscape } from '../../plan/wording.ts';
import { type DiffSide, type DiffSides, isLockCurrent } from './sides.ts';

/**
 * Matches the characters that must be escaped: those that end a line, that a shell changes on the way to SQLite, or
 * that start a command in a CI log.
 */
const NEEDS_ESCAPE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]|#(?=#\[)/gu;

/** Returns one transaction, or no statements if the snapshots are equal. The head must be valid. */
export function snapshotStatements({ base, head }: DiffSides): string[] {
  if (!head.tree.onDisk && !isLockCurrent(head)) {
    throw new UserError(
      'The new version has no snapshot: its tenon.lock does not match its code and the installed packages.',
      1,
    );
  }
  const [oldRows, newRows] = [base.exists && base.ok ? rowsOf(base) : undefined, rowsOf(head)];
  // The base's snapshot was built with other packages than are installed, so its hashes cannot be worked out.
  if (oldRows && !isLockCurrent(base)) for (const row of oldRows.tools) row.code_hash &&= 'unknown';
  const statements = (Object.keys(TABLES) as TableName[]).flatMap((table) =>
    oldRows
      ? tableStatements(table, oldRows[table], newRows[table])
      : [`DROP TABLE IF EXISTS ${table}`, createStatement(table), ...tableStatements(table, [], newRows[table])],
  );
  return statements.length > 0 ? ['BEGIN', ...statements, 'COMMIT'].map((statement) => `${statement};`) : [];
}

function rowsOf({ plan, code }: DiffSide): SnapshotRows {
  return snapshotRows(plan, codeHasher(code));
}

function tableStatements(table: TableName, oldRows: SnapshotRow[], newRows: SnapshotRow[]): string[] {
  const assignments = (row: SnapshotRow, columns: string[]): string[] =>
    columns.map((column) => `${column} = ${sqlLiteral(row[column] ?? null)}`);
  const byKey = (rows: SnapshotRow[]): Map<string, SnapshotRow> =>
    new Map(rows.map((row) => [assignments(row, TABLES[table].key).join(' AND '), row]));
  const [oldByKey, after] = [byKey(oldRows), byKey(newRows)];
  const deletions = [...oldByKey.keys()]
    .filter((key) => !after.has(key))
    .map((key) => `DELETE FROM ${table} WHERE ${key}`);
  const writes = [...after].flatMap(([key, row]) => {
    const [before, columns] = [oldByKey.get(key), Object.keys(row)];
    if (!before)
      return `INSERT INTO ${table} (${columns.join(', ')}) VALUES (${Object.values(row).map(sqlLiteral).join(', ')})`;
    const changed = columns.filter((column) => before[column] !== row[column]);
    return changed.length > 0 ? `UPDATE ${table} SET ${assignments(row, changed).join(', ')} WHERE ${key}` : [];
  });
  return [...deletions, ...writes];
}

function sqlLiteral(value: SnapshotValue): string {
  if (typeof value !== 'string') return value === null ? 'NULL' : String(value);
  if (value.search(NEEDS_ESCAPE) < 0) return `'${value.replaceAll("'", "''")}'`;
  const json = JSON.stringify(value).replace(NEEDS_ESCAPE, unicodeEscape);
  return `json_extract(${sqlLiteral(json)}, '$')`;
}
