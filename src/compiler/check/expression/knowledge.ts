import { showExpr } from '../../../expr/show.ts';
import { type Expr, visitExpr } from '../../../expr/tree.ts';
import type { NarrowingFact } from './facts.ts';
import { intersect, ShardedMap } from './sharded-map.ts';

/** A fact about an expression such as `list[0]`, which falls with any name or step that it reads. */
interface DerivedFact {
  form: Expr['t'];
  fact: NarrowingFact;
  reads: string[];
}

/** These are searched in full, so only the latest are kept. */
const MAX_DERIVED_FACTS = 100;

const isRoot = (expr: Expr): boolean => expr.t === 'name' || expr.t === 'step';

/** Facts by the text of their subject: expressions are pure, so the same text has the same value. */
export class FactTable {
  readonly #roots: ShardedMap<NarrowingFact>;
  readonly #derived: ReadonlyMap<string, DerivedFact>;

  constructor(
    roots: ShardedMap<NarrowingFact> = new ShardedMap(),
    derived: ReadonlyMap<string, DerivedFact> = new Map(),
  ) {
    this.#roots = roots;
    this.#derived = derived;
  }

  about(subject: Expr): NarrowingFact | undefined {
    if (isRoot(subject)) return this.#roots.get(showExpr(subject));
    for (const { form } of this.#derived.values()) {
      if (form === subject.t) return this.#derived.get(showExpr(subject))?.fact;
    }
    return undefined;
  }

  with(subject: Expr, fact: NarrowingFact): FactTable {
    const key = showExpr(subject);
    if (isRoot(subject)) return new FactTable(this.#roots.with(key, fact), this.#derived);
    const reads: string[] = [];
    visitExpr(subject, (node) => isRoot(node) && reads.push(showExpr(node)));
    const derived = new Map([...this.#derived].slice(-MAX_DERIVED_FACTS));
    return new FactTable(this.#roots, derived.set(key, { form: subject.t, fact, reads }));
  }

  /** Forgets a name or a step, and all that was computed from it. */
  without(root: Expr): FactTable {
    const key = showExpr(root);
    const kept = [...this.#derived].filter(([, { reads }]) => !reads.includes(key));
    return new FactTable(
      this.#roots.with(key, undefined),
      kept.length < this.#derived.size ? new Map(kept) : this.#derived,
    );
  }

  /** This, and what `other` has learnt since `start`. */
  and(other: FactTable, start: FactTable): FactTable {
    if (other === start || other === this) return this;
    if (this === start) return other;
    let roots = this.#roots;
    for (const [key, fact] of other.#roots.changesSince(start.#roots)) {
      const own = roots.get(key);
      roots = roots.with(key, own && own !== start.#roots.get(key) ? own.both(fact) : fact);
    }
    return new FactTable(roots, new Map([...this.#derived, ...other.#derived].slice(-MAX_DERIVED_FACTS)));
  }

  or(other: FactTable): FactTable {
    return new FactTable(
      this.#roots.intersect(other.#roots, (a, b) => a.or(b)),
      intersect(this.#derived, other.#derived, (a, b) => ({ ...a, fact: a.fact.or(b.fact) })),
    );
  }
}
