// The tables of a snapshot, which is the SQLite file that holds a release's plan, and how fields map to their columns.
/** Increase this whenever an older runtime would misread the rows. */
export const SNAPSHOT_FORMAT = 1;

export type SnapshotValue = string | number | null;
export type SnapshotRow = Record<string, SnapshotValue>;

export interface SnapshotTable {
  key: string[];
  /** Each column's SQL type, in order. */
  columns: Record<string, string>;
}

const REQUIRED_TEXT = 'TEXT NOT NULL';

/** The table for one kind of definition. `details` is JSON, and holds every field that has no column of its own. */
function definitionTable(extraColumns: SnapshotTable['columns'] = {}): SnapshotTable {
  return {
    key: ['name'],
    columns: {
      name: REQUIRED_TEXT,
      description: 'TEXT',
      category: 'TEXT',
      owner: 'TEXT',
      input_schema: 'TEXT',
      output_schema: 'TEXT',
      ...extraColumns,
      is_active: 'INTEGER NOT NULL',
      details: REQUIRED_TEXT,
    },
  };
}

function stepTable(kind: string): SnapshotTable {
  return {
    key: [kind, 'id'],
    columns: {
      [kind]: REQUIRED_TEXT,
      step_order: 'INTEGER NOT NULL',
      id: REQUIRED_TEXT,
      parent: 'TEXT',
      slot: REQUIRED_TEXT,
      kind: REQUIRED_TEXT,
      target: 'TEXT',
      condition: 'TEXT',
      timeout: 'INTEGER',
      fallback: 'TEXT',
      details: REQUIRED_TEXT,
    },
  };
}

export const TABLES = {
  snapshot: { key: ['format'], columns: { format: 'INTEGER NOT NULL' } },
  settings: { key: ['name'], columns: { name: REQUIRED_TEXT, value: REQUIRED_TEXT } },
  environments: { key: ['name'], columns: { name: REQUIRED_TEXT, vars: REQUIRED_TEXT } },
  tools: definitionTable({
    effect: 'TEXT',
    audience: 'TEXT',
    timeout: 'INTEGER',
    code_path: 'TEXT',
    code_hash: 'TEXT',
  }),
  skills: definitionTable(),
  agents: definitionTable(),
  workflows: definitionTable(),
  skill_steps: stepTable('skill'),
  agent_steps: stepTable('agent'),
  workflow_steps: stepTable('workflow'),
  dependencies: {
    key: ['kind', 'name', 'target_kind', 'target'],
    columns: { kind: REQUIRED_TEXT, name: REQUIRED_TEXT, target_kind: REQUIRED_TEXT, target: REQUIRED_TEXT },
  },
} satisfies Record<string, SnapshotTable>;

export type TableName = keyof typeof TABLES;
/** A whole snapshot as plain data. Each row has every column of its table, in order. */
export type SnapshotRows = Record<TableName, SnapshotRow[]>;

export function createStatement(name: TableName): string {
  const { key, columns }: SnapshotTable = TABLES[name];
  const lines = Object.entries(columns).map(([column, type]) => `${column} ${type}`);
  return `CREATE TABLE ${name} (\n  ${lines.join(',\n  ')},\n  PRIMARY KEY (${key.join(', ')})\n)`;
}

export type RowFields = Record<string, unknown>;

/** The fields that are stored unchanged in a column of the same name. */
const PLAIN_FIELDS = ['description', 'category', 'owner', 'effect', 'audience', 'timeout'];
const JSON_COLUMNS = { input: 'input_schema', output: 'output_schema' };
/**
 * SQLite's drivers truncate text at a NUL and replace a lone surrogate. Such text goes into `details`, as JSON escapes
 * both.
 */
const UNSAFE_TEXT = /[\0\p{Surrogate}]/u;

/**
 * Builds a row from column values and an object's fields. A field without a column, such as one added later, goes into
 * `details`.
 */
export function toRow(
  columns: Record<string, string>,
  values: Record<string, SnapshotValue | undefined>,
  fields: RowFields,
): SnapshotRow {
  const row: SnapshotRow = {};
  const rest = { ...fields };
  for (const column in columns) row[column] = values[column] ?? null;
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
