import { type Expr, type ExprOf, isLink } from '../../../expr/tree.ts';
import { ABSENT, type Type } from '../../../types/index.ts';
import type { DiagnosticCode } from '../../diagnostics/codes.ts';
import { FactTable, type Narrowing, NarrowingFact } from './facts.ts';
import { withoutNullish } from './type-parts.ts';

/** Takes the place of a type for a name or a step that exists but cannot be read here, and says why. */
export interface Unreadable {
  kind: 'unreadable';
  message: string;
  hint?: string;
  code?: DiagnosticCode;
}

/** Resolves `steps.ID`. */
export interface StepLookup {
  /**
   * Returns undefined if there is no such step. `read` is the node that reads it, and is left out when the caller only
   * looks for a hint.
   */
  find(id: string, read?: ExprOf<'step'>): Type | Unreadable | undefined;
  /** Returns the ids to choose a "did you mean" from. */
  ids(): Iterable<string>;
}

type Names = ReadonlyMap<string, Type | Unreadable>;

const NO_STEPS: StepLookup = { find: () => undefined, ids: () => [] };

/**
 * The names and steps that an expression can read, and how the conditions around it narrow their types. It is
 * immutable.
 */
export class TypeScope {
  readonly names: Names;
  readonly steps: StepLookup;
  readonly #facts: FactTable;

  private constructor(names: Names, steps: StepLookup, facts: FactTable) {
    this.names = names;
    this.steps = steps;
    this.#facts = facts;
  }

  static of(names: Record<string, Type | Unreadable>, steps: StepLookup = NO_STEPS): TypeScope {
    return new TypeScope(new Map(Object.entries(names)), steps, new FactTable());
  }

  /** Adds a name, or shadows an earlier one. */
  withName(name: string, type: Type | Unreadable): TypeScope {
    return new TypeScope(new Map(this.names).set(name, type), this.steps, this.#facts.without({ t: 'name', name }));
  }

  withSteps(steps: StepLookup): TypeScope {
    return new TypeScope(this.names, steps, this.#facts);
  }

  /** Drops what is known about these steps, because they may have run again since a condition tested them. */
  forgetSteps(ids: Iterable<string>): TypeScope {
    const facts = [...ids].reduce((rest, id) => rest.without({ t: 'step', id }), this.#facts);
    return new TypeScope(this.names, this.steps, facts);
  }

  withFactsOf(other: TypeScope): TypeScope {
    return new TypeScope(this.names, this.steps, other.#facts);
  }

  /** Merges parallel paths that began at `start`. All of them ran, so what `other` has proven holds too. */
  andFactsOf(other: TypeScope, start: TypeScope): TypeScope {
    return new TypeScope(this.names, this.steps, this.#facts.and(other.#facts, start.#facts));
  }

  /** Merges two alternative paths. Only what both have proven is kept. */
  join(other: TypeScope): TypeScope {
    return new TypeScope(this.names, this.steps, this.#facts.or(other.#facts));
  }

  /** Returns a scope in which the type of `expr` is narrowed by `refine`. */
  assume(expr: Expr, refine: Narrowing): TypeScope {
    const { subject, path } = pathOf(expr);
    const fact = (this.#facts.get(subject) ?? new NarrowingFact()).and(path, refine);
    const scope = new TypeScope(this.names, this.steps, this.#facts.with(subject, fact));
    // If `a?.at(0)` is present, then `a` is too.
    return isLink(subject) && fact.excludes(ABSENT) ? scope.assume(subject.object, withoutNullish) : scope;
  }

  /** Narrows the type of `expr` by what is known. Facts about a field were already applied to its object. */
  narrow(expr: Expr, type: Type): Type {
    return this.#facts.get(expr)?.apply(type) ?? type;
  }
}

/** Splits `steps.a.list[0].b.c` into `steps.a.list[0]` and the fields read from it. */
function pathOf(expr: Expr, path: string[] = []): { subject: Expr; path: string[] } {
  if (expr.t === 'chain') return pathOf(expr.value, path);
  if (expr.t === 'member') return pathOf(expr.object, [expr.name, ...path]);
  if (expr.t === 'index' && expr.index.t === 'literal' && typeof expr.index.value === 'string') {
    return pathOf(expr.object, [expr.index.value, ...path]);
  }
  return { subject: expr, path };
}
