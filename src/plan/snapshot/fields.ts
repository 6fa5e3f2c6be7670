import type { SnapshotRow, SnapshotValue } from './tables.ts';

export type RowFields = Record<string, unknown>;

/** The column of each field that has one and is stored as it is. */
const PLAIN_FIELDS = ['description', 'category', 'owner', 'effect', 'audience', 'timeout'];
const JSON_COLUMNS = { input: 'input_schema', output: 'output_schema' };
/** SQLite's drivers cut text at a NUL and replace half a surrogate pair. JSON escapes both. */
const UNSAFE_TEXT = /[\0\p{Surrogate}]/u;

/** Spreads an object over the given columns. What has no column, now or in a later plan, goes to `details`. */
export function toRow(
  columns: Record<string, string>,
  cells: Record<string, SnapshotValue | undefined>,
  fields: RowFields,
): SnapshotRow {
  const row: SnapshotRow = {};
  const rest = { ...fields };
  for (const column in columns) row[column] = cells[column] ?? null;
  for (const field of PLAIN_FIELDS) {
    const value = rest[field];
    if (!(field in columns) || !fitsColumn(value)) continue;
    row[field] = value;
    rest[field] = undefined;
  }
  for (const [field, column] of Object.entries(JSON_COLUMNS)) {
    if (!(column in columns) || rest[field] === undefined) continue;
    row[column] = JSON.stringify(rest[field]);
    rest[field] = undefined;
  }
  row.details = JSON.stringify(rest);
  return row;
}

export function fromRow(row: SnapshotRow): RowFields {
  const fields: RowFields = JSON.parse(row.details as string);
  for (const field of PLAIN_FIELDS) if (row[field] != null) fields[field] = row[field];
  for (const [field, column] of Object.entries(JSON_COLUMNS)) {
    if (row[column] != null) fields[field] = JSON.parse(row[column] as string);
  }
  return fields;
}

function fitsColumn(value: unknown): value is string | number {
  return typeof value === 'number' || (typeof value === 'string' && !UNSAFE_TEXT.test(value));
}
