// The state that the taint analysis carries through a routine, and the store that lets it analyze loops. A taint says
// which parts of a value are sensitive (see `taint.ts`).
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

/** What the analysis knows at one point in a routine. */
export interface TaintContext {
  definition: Routine;
  step?: Step;
  /**
   * The taint of each name in scope, such as `input` or `item`. An entry `steps.ID` overrides that step's final result,
   * which an `undo` needs.
   */
  names: ReadonlyMap<string, Taint>;
  /** The arguments that a model supplied, if the step is a call that the model chose. */
  modelArguments?: Taint;
  /** The conversation so far, if the step is a handoff. */
  handedOver?: Taint;
  /** The earlier messages of the user's conversation. */
  history: Taint;
  /** Collects what the steps add to it. */
  addedToHistory: Taint[];
  /** Holds each step's result under the step's id, and the values that loops feed back. */
  store: FixpointStore;
  /** Collects the summary of each step. */
  steps: Map<string, StepTaintSummary>;
  /** Collects the value of each `return`. */
  returned: Taint[];
  /** Collects the failures inside the routines that this one calls. */
  innerErrors: Taint[];
  summaryOf(ref: Ref): TaintSummary;
  /** Returns the taint of the data that webhooks send as this event. */
  eventData(event: string): Taint;
  /** Analyzes a nested step. It is passed here to avoid an import cycle between `routine.ts` and `actions.ts`. */
  analyzeStep(context: TaintContext, step: Step): ExitTaints;
}

/** The taints of the two ways that a step can end: its result, and the message and data of its failure. */
export interface ExitTaints {
  value: Taint;
  error: Taint;
}

/** Returns a context with these names added to the scope. */
export function bindTaints(context: TaintContext, names: Record<string, Taint>): TaintContext {
  return { ...context, names: new Map([...context.names, ...Object.entries(names)]) };
}

/** Returns the taint of an expression's value at this point in the routine, or `CLEAN` if there is no expression. */
export function taintInContext(
  { definition, step, names, store }: Pick<TaintContext, 'definition' | 'step' | 'names' | 'store'>,
  expr: Expr | undefined,
  use: ExpressionRole,
): Taint {
  if (!expr) return CLEAN;
  return taintOfExpr(expr, {
    root: (root) =>
      root.t === 'name' ? (names.get(root.name) ?? CLEAN) : (names.get(`steps.${root.id}`) ?? store.read(root.id)),
    read: (taint, path) => withProvenance(taint, { type: 'read', expr: path, use, definition, step }),
    accumulate(key, taint) {
      store.add(key, taint);
      return store.read(key);
    },
  });
}

/** Returns the taint of the object that expressions read as `error`. Its `code` is never sensitive. */
export function taintOfErrorObject(error: Taint): Taint {
  return makeTaint(
    [],
    [
      ['message', error],
      ['data', error],
    ],
  );
}

/** A taint that still grows after this many passes stops tracking its parts, so that it must stop growing. */
const MAX_GROWING_PASSES = 6;

interface StoredTaint {
  taint: Taint;
  growingPasses: number;
  lastReadPass: number;
  lastGrowthPass: number;
}

/**
 * Holds taints that a loop may feed back into itself, and repeats the analysis until they stop growing. A routine
 * without a loop needs only one pass.
 */
export class FixpointStore {
  readonly #entries = new Map<unknown, StoredTaint>();
  #pass = 0;
  #isStale = false;

  read(key: unknown): Taint {
    const entry = this.#entry(key);
    entry.lastReadPass = this.#pass;
    return entry.taint;
  }

  /** Joins `taint` to the stored one. If that grows after this pass has read it, another pass is needed. */
  add(key: unknown, taint: Taint): void {
    const entry = this.#entry(key);
    const joined =
      entry.growingPasses < MAX_GROWING_PASSES ? joinTaints(entry.taint, taint) : computedFrom(entry.taint, taint);
    if (isUnchanged(entry.taint, joined)) return;
    entry.taint = joined;
    if (entry.lastGrowthPass !== this.#pass) entry.growingPasses++;
    entry.lastGrowthPass = this.#pass;
    this.#isStale ||= entry.lastReadPass === this.#pass;
  }

  /** Repeats `analyze` until a pass finishes in which nothing grew after it was read. */
  iterate<T>(analyze: () => T): T {
    for (;;) {
      this.#pass++;
      this.#isStale = false;
      const result = analyze();
      if (!this.#isStale) return result;
    }
  }

  #entry(key: unknown): StoredTaint {
    const entry = this.#entries.get(key) ?? { taint: CLEAN, growingPasses: 0, lastReadPass: 0, lastGrowthPass: 0 };
    this.#entries.set(key, entry);
    return entry;
  }
}
