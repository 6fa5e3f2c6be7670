import type { Expr } from '../expr/tree.ts';
import type { Routine } from '../plan/definition.ts';
import type { Ref } from '../plan/reference.ts';
import type { Step } from '../plan/step.ts';
import { taintOfExpr } from './expression.ts';
import type { StepTaintSummary, TaintSummary } from './summary.ts';
import {
  CLEAN,
  computedFrom,
  type ExpressionRole,
  isUnchanged,
  joinTaints,
  makeTaint,
  type Taint,
  withProvenance,
} from './taint.ts';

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

/** A value that still grows after so many rounds counts as one piece, which ends its growth. */
const MAX_GROWING_PASSES = 6;

interface StoredTaint {
  taint: Taint;
  growth: number;
  /** The last pass that read it. */
  readIn: number;
  grewIn: number;
}

/** Values that a loop may feed back. Work that has no loop is done once. */
export class FixpointStore {
  readonly #cells = new Map<unknown, StoredTaint>();
  #pass = 0;
  #isStale = false;

  read(key: unknown): Taint {
    const cell = this.#cell(key);
    cell.readIn = this.#pass;
    return cell.taint;
  }

  add(key: unknown, taint: Taint): void {
    const cell = this.#cell(key);
    const joined = cell.growth < MAX_GROWING_PASSES ? joinTaints(cell.taint, taint) : computedFrom(cell.taint, taint);
    if (isUnchanged(cell.taint, joined)) return;
    cell.taint = joined;
    if (cell.grewIn !== this.#pass) cell.growth++;
    cell.grewIn = this.#pass;
    this.#isStale ||= cell.readIn === this.#pass;
  }

  /** Repeats the work until nothing that it read has grown since. */
  settle<T>(work: () => T): T {
    for (;;) {
      this.#pass++;
      this.#isStale = false;
      const result = work();
      if (!this.#isStale) return result;
    }
  }

  #cell(key: unknown): StoredTaint {
    const cell = this.#cells.get(key) ?? { taint: CLEAN, growth: 0, readIn: 0, grewIn: 0 };
    this.#cells.set(key, cell);
    return cell;
  }
}
