// Records what conditions have proven about values, such as "`input.user` is not null", and narrows types by it.
import { showExpr } from '../../../expr/show.ts';
import { type Expr, visitExpr } from '../../../expr/tree.ts';
import { ABSENT, actualField, fromMembers, membersOf, NEVER, type Type, unionOf } from '../../../types/index.ts';
import { intersect, ShardedMap } from './sharded-map.ts';
import { declaredField, isNullish } from './type-parts.ts';

/**
 * Keeps the part of a type that passes a condition. It describes the value, so it applies to any type of that value.
 */
export type Narrowing = (type: Type) => Type;

/** What conditions have proven about one value and about its fields. It is immutable. */
export class NarrowingFact {
  readonly #refine: Narrowing;
  readonly #fields: ReadonlyMap<string, NarrowingFact>;
  /** Caches results. Merged facts share their history, which would otherwise be walked once for each path. */
  readonly #applied = new WeakMap<Type, Type>();

  constructor(refine: Narrowing = (type) => type, fields: ReadonlyMap<string, NarrowingFact> = new Map()) {
    const refined = new WeakMap<Type, Type>();
    this.#refine = (type) => memoized(refined, type, refine);
    this.#fields = fields;
  }

  /** Returns this fact, extended to say that the field at `path` passes `refine`. */
  and([name, ...deeper]: string[], refine: Narrowing): NarrowingFact {
    if (name === undefined) return new NarrowingFact((type) => refine(this.#refine(type)), this.#fields);
    const field = (this.#fields.get(name) ?? new NarrowingFact()).and(deeper, refine);
    return new NarrowingFact(this.#refine, new Map(this.#fields).set(name, field));
  }

  /** Returns what is known when both facts hold. */
  both(other: NarrowingFact): NarrowingFact {
    if (other === this) return this;
    const fields = new Map(this.#fields);
    for (const [name, fact] of other.#fields) fields.set(name, fields.get(name)?.both(fact) ?? fact);
    return new NarrowingFact((type) => other.#refine(this.#refine(type)), fields);
  }

  /** Returns what is known when at least one of the two facts holds. */
  or(other: NarrowingFact): NarrowingFact {
    if (other === this) return this;
    const fields = intersect(this.#fields, other.#fields, (a, b) => a.or(b));
    const either = (member: Type): Type => {
      const kept = [this, other].filter((fact) => !fact.excludes(member));
      return unionOf(kept.map((fact) => fact.#refine(member)));
    };
    return new NarrowingFact((type) => mapMembers(type, either), fields);
  }

  /** Whether no value of this type satisfies the fact. */
  excludes(type: Type): boolean {
    return this.#applyStrictly(type).kind === 'never';
  }

  /**
   * Narrows a type. If the fact cannot hold, only the tested field becomes `never`, so that uses of the other fields
   * are still checked.
   */
  apply(type: Type): Type {
    const narrowed = this.#applyStrictly(type);
    if (narrowed.kind !== 'never') return narrowed;
    return mapMembers(this.#refine(type), (member) =>
      isNullish(member) ? NEVER : this.#narrowFields(member, (fact, field) => fact.apply(field)),
    );
  }

  /** Drops each union member that has a field which contradicts the fact. This is how a tag selects a member. */
  #applyStrictly(type: Type): Type {
    return memoized(this.#applied, type, () =>
      mapMembers(this.#refine(type), (member) =>
        this.#rulesOut(member) ? NEVER : this.#narrowFields(member, (fact, field) => fact.#applyStrictly(field)),
      ),
    );
  }

  #rulesOut(member: Type): boolean {
    return [...this.#fields].some(([name, fact]) => {
      if (member.kind === 'object') return fact.excludes(actualField(member, name));
      return isNullish(member) && fact.excludes(ABSENT);
    });
  }

  #narrowFields(member: Type, narrow: (fact: NarrowingFact, field: Type) => Type): Type {
    if (member.kind !== 'object') return member;
    let fields: Map<string, Type> | undefined;
    for (const [name, fact] of this.#fields) {
      const field = declaredField(member, name);
      const narrowed = field && narrow(fact, field);
      if (narrowed && narrowed !== field) fields = (fields ?? new Map(member.fields)).set(name, narrowed);
    }
    return fields ? { ...member, fields } : member;
  }
}

/** Maps each member of a type. Returns the same type object if no member changed. */
export function mapMembers(type: Type, change: (member: Type) => Type): Type {
  if (type.kind === 'error') return type;
  const members = membersOf(type);
  const changed = members.map(change);
  if (changed.every((member, at) => member === members[at])) return type;
  return fromMembers([...new Set(changed.flatMap(membersOf))]);
}

function memoized(cache: WeakMap<Type, Type>, type: Type, compute: Narrowing): Type {
  const result = cache.get(type) ?? compute(type);
  cache.set(type, result);
  return result;
}

/** A fact about a computed expression such as `list[0]`. It is dropped when a name or step that it reads changes. */
interface DerivedFact {
  nodeKind: Expr['t'];
  fact: NarrowingFact;
  reads: string[];
}

/** Derived facts are searched one by one, so only the latest are kept. */
const MAX_DERIVED_FACTS = 100;

const isRoot = (expr: Expr): boolean => expr.t === 'name' || expr.t === 'step';

/**
 * The facts of a scope, keyed by the source text of their expression. Expressions are pure, so equal text means an
 * equal value. It is immutable.
 */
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

  get(subject: Expr): NarrowingFact | undefined {
    if (isRoot(subject)) return this.#roots.get(showExpr(subject));
    for (const { nodeKind } of this.#derived.values()) {
      if (nodeKind === subject.t) return this.#derived.get(showExpr(subject))?.fact;
    }
    return undefined;
  }

  with(subject: Expr, fact: NarrowingFact): FactTable {
    const key = showExpr(subject);
    if (isRoot(subject)) return new FactTable(this.#roots.with(key, fact), this.#derived);
    const reads: string[] = [];
    visitExpr(subject, (node) => isRoot(node) && reads.push(showExpr(node)));
    const derived = new Map([...this.#derived].slice(-MAX_DERIVED_FACTS));
    return new FactTable(this.#roots, derived.set(key, { nodeKind: subject.t, fact, reads }));
  }

  /** Drops the facts about a name or a step, and about everything computed from it. */
  without(root: Expr): FactTable {
    const key = showExpr(root);
    const kept = [...this.#derived].filter(([, { reads }]) => !reads.includes(key));
    return new FactTable(
      this.#roots.with(key, undefined),
      kept.length < this.#derived.size ? new Map(kept) : this.#derived,
    );
  }

  /** Adds the facts that `other` has gained since `start`. */
  and(other: FactTable, start: FactTable): FactTable {
    if (other === start || other === this) return this;
    if (this === start) return other;
    let roots = this.#roots;
    for (const [key, fact] of other.#roots.changesSince(start.#roots)) {
      const existing = roots.get(key);
      roots = roots.with(key, existing && existing !== start.#roots.get(key) ? existing.both(fact) : fact);
    }
    return new FactTable(roots, new Map([...this.#derived, ...other.#derived].slice(-MAX_DERIVED_FACTS)));
  }

  /** Keeps what is known in both tables. */
  or(other: FactTable): FactTable {
    return new FactTable(
      this.#roots.intersect(other.#roots, (a, b) => a.or(b)),
      intersect(this.#derived, other.#derived, (a, b) => ({ ...a, fact: a.fact.or(b.fact) })),
    );
  }
}
