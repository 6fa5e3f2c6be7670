import type { Cell, Row } from './tables.ts';

export type Fields = Record<string, unknown>;

/** The column of each field that has one and is stored as it is. */
const PLAIN = ['description', 'category', 'owner', 'effect', 'audience', 'timeout'];
const AS_JSON = { input: 'input_schema', output: 'output_schema' };
/** SQLite's drivers cut text at a NUL and replace half a surrogate pair. JSON escapes both. */
const UNSAFE_TEXT = /[\0\p{Surrogate}]/u;

/** Spreads an object over the given columns. What has no column, now or in a later plan, goes to `details`. */
export function toRow(columns: Record<string, string>, cells: Record<string, Cell | undefined>, fields: Fields): Row {
  const row: Row = {};
  const rest = { ...fields };
  for (const column in columns) row[column] = cells[column] ?? null;
  for (const field of PLAIN) {
    const value = rest[field];
    if (!(field in columns) || !fitsCell(value)) continue;
    row[field] = value;
    rest[field] = undefined;
  }
  for (const [field, column] of Object.entries(AS_JSON)) {
    if (!(column in columns) || rest[field] === undefined) continue;
    row[column] = JSON.stringify(rest[field]);
    rest[field] = undefined;
  }
  row.details = JSON.stringify(rest);
  return row;
}

export function fromRow(row: Row): Fields {
  const fields: Fields = JSON.parse(row.details as string);
  for (const field of PLAIN) if (row[field] != null) fields[field] = row[field];
  for (const [field, column] of Object.entries(AS_JSON)) {
    if (row[column] != null) fields[field] = JSON.parse(row[column] as string);
  }
  return fields;
}

function fitsCell(value: unknown): value is string | number {
  return typeof value === 'number' || (typeof value === 'string' && !UNSAFE_TEXT.test(value));
}
