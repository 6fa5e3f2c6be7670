// Reads a plan from a snapshot's tables.
import { assertNever, byCodeUnit } from '../../expr/value.ts';
import type { Definition } from '../definition.ts';
import type { Plan } from '../plan.ts';
import { KINDS, type Kind, type Ref, refKey } from '../reference.ts';
import type { Settings } from '../settings.ts';
import { UserError } from '../user-error.ts';
import type { StepSlot } from '../walk.ts';
import { fromRow, type RowFields, SNAPSHOT_FORMAT, type SnapshotRow } from './tables.ts';

/** Runs one SELECT on the snapshot and gives its rows as objects. */
export type SnapshotQuery = (sql: string, ...params: string[]) => unknown[];
type Select = (sql: string, ...params: string[]) => SnapshotRow[];

/**
 * The plan that a snapshot holds. Each definition is loaded on first use, and the same object is returned afterwards.
 */
export function readPlan(query: SnapshotQuery): Plan {
  const select = query as Select;
  const format = select('SELECT format FROM snapshot')[0]?.format;
  if (format !== SNAPSHOT_FORMAT) {
    throw new UserError(
      `The release's snapshot has format ${format}, and this Tenon reads format ${SNAPSHOT_FORMAT}. ` +
        'Use the version of Tenon that built it, or build it again.',
    );
  }
  const known = new Map<string, Definition>();

  function find(ref: Ref): Definition | undefined {
    const key = refKey(ref);
    const definition = known.get(key) ?? readDefinition(select, ref);
    if (definition) known.set(key, definition);
    return definition;
  }

  function allOf(kind: Kind): Definition[] {
    const names = select(`SELECT name FROM ${kind}s`).map((row) => row.name as string);
    return names.sort(byCodeUnit).flatMap((name) => find({ kind, name }) ?? []);
  }

  return { settings: readSettings(select), find, definitions: () => KINDS.toSorted(byCodeUnit).flatMap(allOf) };
}

function readSettings(select: Select): Settings {
  const byName = (sql: string): RowFields =>
    Object.fromEntries(select(sql).map(({ name, value }) => [name, JSON.parse(value as string)]));
  return {
    ...byName('SELECT name, value FROM settings'),
    environments: byName('SELECT name, vars AS value FROM environments'),
  } as Settings;
}

function readDefinition(select: Select, { kind, name }: Ref): Definition | undefined {
  const [row] = KINDS.includes(kind) ? select(`SELECT * FROM ${kind}s WHERE name = ?`, name) : [];
  if (!row) return undefined;
  const fields = fromRow(row);
  if (fields.body) {
    attachSteps(
      fields.body as RowFields,
      select(`SELECT * FROM ${kind}_steps WHERE ${kind} = ? ORDER BY step_order`, name),
    );
  }
  return { kind, name, ...fields } as Definition;
}

/** Rebuilds the tree of steps. A parent's row comes before those of the steps inside it. */
function attachSteps(body: RowFields, rows: SnapshotRow[]): void {
  const steps = new Map<unknown, RowFields>([[null, { action: body }]]);
  for (const row of rows) {
    const step: RowFields = { id: row.id, ...fromRow(row) };
    const kind =
      row.target === null ? { kind: row.kind } : { kind: 'call', target: { kind: row.kind, name: row.target } };
    step.action = { ...kind, ...(step.action as RowFields) };
    steps.set(row.id, step);
    attach(steps.get(row.parent) as RowFields, row.slot as StepSlot, step);
  }
}

function attach(parent: RowFields, slot: StepSlot, step: RowFields): void {
  switch (slot) {
    case 'undo':
      parent.undo = step;
      break;
    case 'fallback':
      (parent.fallback as RowFields).step = step;
      break;
    case 'steps':
    case 'finally': {
      const block = parent.action as Record<string, RowFields[]>;
      block[slot] ??= [];
      block[slot].push(step);
      break;
    }
    default:
      assertNever(slot);
  }
}
