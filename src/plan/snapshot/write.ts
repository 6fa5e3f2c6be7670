import { showExpr } from '../../expr/show.ts';
import { byCodeUnit } from '../../expr/value.ts';
import { callsOf } from '../call-graph.ts';
import type { Definition, Routine, Tool } from '../definition.ts';
import type { Plan } from '../plan.ts';
import { refKey } from '../reference.ts';
import type { Block, Step } from '../step.ts';
import { type RowFields, SNAPSHOT_FORMAT, type SnapshotRow, type SnapshotRows, TABLES, toRow } from './tables.ts';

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
  const values: SnapshotRow = { name, is_active: definition.deprecated ? 0 : 1 };
  const fields: RowFields = rest;
  if ('body' in definition) fields.body = withoutSteps(definition.body);
  if (definition.kind === 'tool') {
    values.code_path = codePath(definition);
    values.code_hash = codeHash(definition);
  }
  return toRow(TABLES[`${kind}s`].columns, values, fields);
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

/** One row for each step at any depth, in the order written. `parent` and `slot` say where it stands. */
export function stepRows(routine: Routine): SnapshotRow[] {
  const { columns } = TABLES[`${routine.kind}_steps`];
  const rows: SnapshotRow[] = [];

  function addBlock(block: Block, parent: string | null): void {
    for (const step of block.steps) add(step, parent, 'steps');
    for (const step of block.finally ?? []) add(step, parent, 'finally');
  }

  function add(step: Step, parent: string | null, slot: string): void {
    const { id, action, fallback, undo, ...modifiers } = step;
    const target = action.kind === 'call' ? action.target : undefined;
    const values = {
      [routine.kind]: routine.name,
      step_order: rows.length + 1,
      id,
      parent,
      slot,
      kind: target?.kind ?? action.kind,
      target: target?.name,
      condition: step.if && showExpr(step.if),
      fallback: fallback?.step.id,
    };
    const fields = {
      action: { ...('steps' in action ? withoutSteps(action) : action), kind: undefined, target: undefined },
      ...modifiers,
      fallback: fallback && { ...fallback, step: undefined },
    };
    rows.push(toRow(columns, values, fields));
    if ('steps' in action) addBlock(action, id);
    if (fallback) add(fallback.step, id, 'fallback');
    if (undo) add(undo, id, 'undo');
  }

  addBlock(routine.body, null);
  return rows;
}

/** A block less the steps that have rows of their own. An empty list has none, so it stays. */
export function withoutSteps(block: Block): RowFields {
  const keepEmpty = (steps?: Step[]): Step[] | undefined => (steps?.length ? undefined : steps);
  return { ...block, steps: keepEmpty(block.steps), finally: keepEmpty(block.finally) };
}
