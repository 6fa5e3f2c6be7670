// Converts a plan to the rows of a snapshot.
import { showExpr } from '../../expr/show.ts';
import { assertNever, byCodeUnit } from '../../expr/value.ts';
import { callsOf } from '../call-graph.ts';
import type { Definition, Routine, Tool } from '../definition.ts';
import type { Plan } from '../plan.ts';
import { refKey } from '../reference.ts';
import type { Block, Step } from '../step.ts';
import { blockOfAction, stepPositions } from '../walk.ts';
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

/** The path of a tool's handler, or of the first file in its command. */
function codePath({ implementation }: Tool): string | null {
  switch (implementation.via) {
    case 'handler':
      return implementation.path;
    case 'command':
      return implementation.argv.find((argument) => typeof argument !== 'string')?.file ?? null;
    case 'http':
    case 'mcp':
      return null;
    default:
      return assertNever(implementation);
  }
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

/** One row for each step at any depth, in the order written. `parent` and `slot` give its position in the tree. */
function stepRows(routine: Routine): SnapshotRow[] {
  const { columns } = TABLES[`${routine.kind}_steps`];
  return stepPositions(routine.body).map(({ step, parent, slot }, index) => {
    // A fallback's step and an undo get rows of their own.
    const { id, action, fallback, undo: _, ...modifiers } = step;
    const target = action.kind === 'call' ? action.target : undefined;
    const block = blockOfAction(action);
    const values = {
      [routine.kind]: routine.name,
      step_order: index + 1,
      id,
      parent: parent?.step.id,
      slot,
      kind: target?.kind ?? action.kind,
      target: target?.name,
      condition: step.if && showExpr(step.if),
      fallback: fallback?.step.id,
    };
    const fields = {
      action: { ...(block ? withoutSteps(block) : action), kind: undefined, target: undefined },
      ...modifiers,
      fallback: fallback && { ...fallback, step: undefined },
    };
    return toRow(columns, values, fields);
  });
}

/** A block without its steps, which have rows of their own. An empty list produces no rows, so it is kept here. */
function withoutSteps(block: Block): RowFields {
  const keepEmpty = (steps?: Step[]): Step[] | undefined => (steps?.length ? undefined : steps);
  return { ...block, steps: keepEmpty(block.steps), finally: keepEmpty(block.finally) };
}
