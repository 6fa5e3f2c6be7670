import { byCodeUnit } from '../../expr/value.ts';
import { callsOf } from '../call-graph.ts';
import type { Definition, Tool } from '../definition.ts';
import type { Plan } from '../plan.ts';
import { refKey } from '../reference.ts';
import { type RowFields, toRow } from './fields.ts';
import { stepRows, withoutSteps } from './steps.ts';
import { SNAPSHOT_FORMAT, type SnapshotRow, type SnapshotRows, TABLES } from './tables.ts';

/** The hash of everything that a tool runs, or null if it runs no code of the catalog. */
export type CodeHash = (tool: Tool) => string | null;

export function snapshotRows(plan: Plan, codeHash: CodeHash): SnapshotRows {
  const rows = Object.fromEntries(Object.keys(TABLES).map((table) => [table, [] as SnapshotRow[]])) as SnapshotRows;
  const { environments, ...settings } = plan.settings;
  rows.snapshot.push({ format: SNAPSHOT_FORMAT });
  rows.settings = sortedJson(settings).map(([name, value]) => ({ name, value }));
  rows.environments = sortedJson(environments).map(([name, vars]) => ({ name, vars }));
  for (const definition of plan.definitions()) {
    rows[`${definition.kind}s`].push(definitionRow(definition, codeHash));
    if ('body' in definition) for (const row of stepRows(definition)) rows[`${definition.kind}_steps`].push(row);
    for (const row of dependencyRows(definition)) rows.dependencies.push(row);
  }
  return rows;
}

function sortedJson(values: object): [string, string][] {
  return Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .sort(([a], [b]) => byCodeUnit(a, b))
    .map(([name, value]) => [name, JSON.stringify(value)]);
}

function definitionRow(definition: Definition, codeHash: CodeHash): SnapshotRow {
  const { kind, name, ...rest } = definition;
  const cells: SnapshotRow = { name, is_active: definition.deprecated ? 0 : 1 };
  const fields: RowFields = rest;
  if ('body' in definition) fields.body = withoutSteps(definition.body);
  if (definition.kind === 'tool') {
    cells.code_path = codePath(definition);
    cells.code_hash = codeHash(definition);
  }
  return toRow(TABLES[`${kind}s`].columns, cells, fields);
}

/** The handler, or a command's first file. */
function codePath({ implementation }: Tool): string | null {
  if (implementation.via === 'handler') return implementation.path;
  if (implementation.via !== 'command') return null;
  return implementation.argv.find((argument) => typeof argument !== 'string')?.file ?? null;
}

function dependencyRows(definition: Definition): SnapshotRow[] {
  return [...new Map(callsOf(definition).map(({ target }) => [refKey(target), target]))]
    .sort(([a], [b]) => byCodeUnit(a, b))
    .map(([, target]) => ({
      kind: definition.kind,
      name: definition.name,
      target_kind: target.kind,
      target: target.name,
    }));
}
