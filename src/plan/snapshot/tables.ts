/** Raised whenever an older runtime would misread the rows. */
export const SNAPSHOT_FORMAT = 1;

export type SnapshotValue = string | number | null;
export type SnapshotRow = Record<string, SnapshotValue>;

export interface SnapshotTable {
  key: string[];
  /** Each column's SQL type, in order. */
  columns: Record<string, string>;
}

const REQUIRED_TEXT = 'TEXT NOT NULL';

/** `details` is JSON, and holds every field that has no column of its own. */
function definitionTable(own: SnapshotTable['columns'] = {}): SnapshotTable {
  return {
    key: ['name'],
    columns: {
      name: REQUIRED_TEXT,
      description: 'TEXT',
      category: 'TEXT',
      owner: 'TEXT',
      input_schema: 'TEXT',
      output_schema: 'TEXT',
      ...own,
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
