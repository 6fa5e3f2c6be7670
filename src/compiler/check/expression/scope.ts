import { type Expr, type ExprOf, isLink } from '../../../expr/tree.ts';
import { ABSENT, type Type } from '../../../types/index.ts';
import type { DiagnosticCode } from '../../diagnostics/codes.ts';
import { FactTable, type Narrowing, NarrowingFact } from './facts.ts';
import { withoutNullish } from './type-parts.ts';

/** Why something that exists cannot be read here. */
export interface Unreadable {
  kind: 'unreadable';
  message: string;
  hint?: string;
  code?: DiagnosticCode;
}

export interface StepLookup {
  /** Undefined where there is no such step. `read` is the node that reads it, unless this is only a search for a hint. */
  find(id: string, read?: ExprOf<'step'>): Type | Unreadable | undefined;
  /** The ids to suggest. */
  ids(): Iterable<string>;
}

type Names = ReadonlyMap<string, Type | Unreadable>;

const NO_STEPS: StepLookup = { find: () => undefined, ids: () => [] };

/** What an expression can read, and what the guards around it have shown. It never changes. */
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

  /** Adds a name or hides an earlier one. */
  withName(name: string, type: Type | Unreadable): TypeScope {
    return new TypeScope(new Map(this.names).set(name, type), this.steps, this.#facts.without({ t: 'name', name }));
  }

  withSteps(steps: StepLookup): TypeScope {
    return new TypeScope(this.names, steps, this.#facts);
  }

  /** For where these steps may have run again since they were guarded. */
  forgetSteps(ids: Iterable<string>): TypeScope {
    const facts = [...ids].reduce((rest, id) => rest.without({ t: 'step', id }), this.#facts);
    return new TypeScope(this.names, this.steps, facts);
  }

  withFactsOf(other: TypeScope): TypeScope {
    return new TypeScope(this.names, this.steps, other.#facts);
  }

  /** Where paths that began at `start` have all been taken: what `other` has shown since then holds too. */
  andFactsOf(other: TypeScope, start: TypeScope): TypeScope {
    return new TypeScope(this.names, this.steps, this.#facts.and(other.#facts, start.#facts));
  }

  /** Where two paths meet: only what both have shown is kept. */
  join(other: TypeScope): TypeScope {
    return new TypeScope(this.names, this.steps, this.#facts.or(other.#facts));
  }

  /** The scope in which the value of `expr` is known to pass `refine`. */
  assume(expr: Expr, refine: Narrowing): TypeScope {
    const { subject, path } = pathOf(expr);
    const fact = (this.#facts.about(subject) ?? new NarrowingFact()).and(path, refine);
    const scope = new TypeScope(this.names, this.steps, this.#facts.with(subject, fact));
    // If `a?.at(0)` is there, so is `a`.
    return isLink(subject) && fact.excludes(ABSENT) ? scope.assume(subject.object, withoutNullish) : scope;
  }

  /** The type of `expr` under the guards. Those on a field were already applied to the object that holds it. */
  narrow(expr: Expr, type: Type): Type {
    return this.#facts.about(expr)?.apply(type) ?? type;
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
