import type { Expr } from '../expr/tree.ts';
import type { Routine } from '../plan/definition.ts';
import type { Ref } from '../plan/reference.ts';
import type { Step } from '../plan/step.ts';
import type { Cells } from './cells.ts';
import { taintOfExpr } from './expression.ts';
import type { StepSummary, Summary } from './summary.ts';
import { CLEAN, type Taint, taintOf, via } from './taint.ts';
import type { Use } from './trail.ts';

/** One point in a workflow or a skill, as data passes it. */
export interface Flow {
  definition: Routine;
  step?: Step;
  /** Roots and locals by name, and as `steps.ID` a result that differs here from the step's final one. */
  names: ReadonlyMap<string, Taint>;
  /** In a call that a model chose: the arguments that it gave. */
  proposed?: Taint;
  /** The result of each step is under its id. */
  cells: Cells;
  /** Takes what is learnt of each step. */
  steps: Map<string, StepSummary>;
  /** Takes what `return` gives, and the failures inside what is called. */
  returned: Taint[];
  innerErrors: Taint[];
  summaryOf(ref: Ref): Summary;
  /** What webhooks send as this event's data. */
  sentAs(event: string): Taint;
  /** Passed along so that the kinds of step that hold steps need not import what imports them. */
  follow(flow: Flow, step: Step): Exit;
}

/** How a step can end. `error` is the message and the data of a failure. */
export interface Exit {
  value: Taint;
  error: Taint;
}

export function naming(flow: Flow, names: Record<string, Taint>): Flow {
  return { ...flow, names: new Map([...flow.names, ...Object.entries(names)]) };
}

export function taintAt(
  { definition, step, names, cells }: Pick<Flow, 'definition' | 'step' | 'names' | 'cells'>,
  expr: Expr | undefined,
  use: Use,
): Taint {
  if (!expr) return CLEAN;
  return taintOfExpr(expr, {
    root: (root) =>
      root.t === 'name' ? (names.get(root.name) ?? CLEAN) : (names.get(`steps.${root.id}`) ?? cells.read(root.id)),
    read: (taint, path) => via(taint, { type: 'read', expr: path, use, definition, step }),
    accumulate(key, taint) {
      cells.add(key, taint);
      return cells.read(key);
    },
  });
}

/** What expressions read as `error`. Its `code` is never sensitive. */
export function errorValue(error: Taint): Taint {
  return taintOf(
    [],
    [
      ['message', error],
      ['data', error],
    ],
  );
}
