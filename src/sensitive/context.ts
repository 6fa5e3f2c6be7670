import type { Expr } from '../expr/tree.ts';
import type { Routine } from '../plan/definition.ts';
import type { Ref } from '../plan/reference.ts';
import type { Step } from '../plan/step.ts';
import type { FixpointStore } from './cells.ts';
import { taintOfExpr } from './expression.ts';
import type { StepTaintSummary, TaintSummary } from './summary.ts';
import { CLEAN, makeTaint, type Taint, withProvenance } from './taint.ts';
import type { ExpressionRole } from './trail.ts';

/** One point in a workflow or a skill, as data passes it. */
export interface TaintContext {
  definition: Routine;
  step?: Step;
  /** Roots and locals by name, and as `steps.ID` a result that differs here from the step's final one. */
  names: ReadonlyMap<string, Taint>;
  /** In a call that a model chose: the arguments that it gave. */
  proposed?: Taint;
  /** The result of each step is under its id. */
  cells: FixpointStore;
  /** Takes what is learnt of each step. */
  steps: Map<string, StepTaintSummary>;
  /** Takes what `return` gives, and the failures inside what is called. */
  returned: Taint[];
  innerErrors: Taint[];
  summaryOf(ref: Ref): TaintSummary;
  /** What webhooks send as this event's data. */
  sentAs(event: string): Taint;
  /** Passed along so that the kinds of step that hold steps need not import what imports them. */
  follow(flow: TaintContext, step: Step): ExitTaints;
}

/** How a step can end. `error` is the message and the data of a failure. */
export interface ExitTaints {
  value: Taint;
  error: Taint;
}

export function bindTaints(flow: TaintContext, names: Record<string, Taint>): TaintContext {
  return { ...flow, names: new Map([...flow.names, ...Object.entries(names)]) };
}

export function taintInContext(
  { definition, step, names, cells }: Pick<TaintContext, 'definition' | 'step' | 'names' | 'cells'>,
  expr: Expr | undefined,
  use: ExpressionRole,
): Taint {
  if (!expr) return CLEAN;
  return taintOfExpr(expr, {
    root: (root) =>
      root.t === 'name' ? (names.get(root.name) ?? CLEAN) : (names.get(`steps.${root.id}`) ?? cells.read(root.id)),
    read: (taint, path) => withProvenance(taint, { type: 'read', expr: path, use, definition, step }),
    accumulate(key, taint) {
      cells.add(key, taint);
      return cells.read(key);
    },
  });
}

/** What expressions read as `error`. Its `code` is never sensitive. */
export function taintOfErrorObject(error: Taint): Taint {
  return makeTaint(
    [],
    [
      ['message', error],
      ['data', error],
    ],
  );
}
