import { showExpr } from '../../expr/show.ts';
import type { Routine } from '../definition.ts';
import type { Block, Step } from '../step.ts';
import { type RowFields, toRow } from './fields.ts';
import { type SnapshotRow, TABLES } from './tables.ts';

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
    const cells = {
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
    rows.push(toRow(columns, cells, fields));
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
