import { ABSENT, actualField, fromMembers, membersOf, NEVER, type Type, unionOf } from '../../../types/index.ts';
import { intersect } from './sharded-map.ts';
import { declaredField, isNullish } from './type-parts.ts';

/** Keeps the part of a type that passes a guard. It holds of the value, so it may be applied to any type of it. */
export type Narrowing = (type: Type) => Type;

/** What guards have shown about a value and about its fields. */
export class NarrowingFact {
  readonly #refine: Narrowing;
  readonly #fields: ReadonlyMap<string, NarrowingFact>;
  /** Joined facts share their past, which would otherwise be walked once for each path through the guards. */
  readonly #applied = new WeakMap<Type, Type>();

  constructor(refine: Narrowing = (type) => type, fields: ReadonlyMap<string, NarrowingFact> = new Map()) {
    const refined = new WeakMap<Type, Type>();
    this.#refine = (type) => memoized(refined, type, refine);
    this.#fields = fields;
  }

  /** This fact, and also that the value at `path` passes `refine`. */
  and([name, ...deeper]: string[], refine: Narrowing): NarrowingFact {
    if (name === undefined) return new NarrowingFact((type) => refine(this.#refine(type)), this.#fields);
    const field = (this.#fields.get(name) ?? new NarrowingFact()).and(deeper, refine);
    return new NarrowingFact(this.#refine, new Map(this.#fields).set(name, field));
  }

  both(other: NarrowingFact): NarrowingFact {
    if (other === this) return this;
    const fields = new Map(this.#fields);
    for (const [name, fact] of other.#fields) fields.set(name, fields.get(name)?.both(fact) ?? fact);
    return new NarrowingFact((type) => other.#refine(this.#refine(type)), fields);
  }

  /** What is still known when only one of two facts is sure to hold. */
  or(other: NarrowingFact): NarrowingFact {
    if (other === this) return this;
    const fields = intersect(this.#fields, other.#fields, (a, b) => a.or(b));
    const either = (member: Type): Type => {
      const kept = [this, other].filter((fact) => !fact.excludes(member));
      return unionOf(kept.map((fact) => fact.#refine(member)));
    };
    return new NarrowingFact((type) => mapMembers(type, either), fields);
  }

  excludes(type: Type): boolean {
    return this.#strictly(type).kind === 'never';
  }

  /** Under a guard that cannot hold only the guarded field becomes `never`, so that its siblings are still checked. */
  apply(type: Type): Type {
    const narrowed = this.#strictly(type);
    if (narrowed.kind !== 'never') return narrowed;
    return mapMembers(this.#refine(type), (member) =>
      isNullish(member) ? NEVER : this.#rewrite(member, (fact, field) => fact.apply(field)),
    );
  }

  /** A member whose field fails a guard is dropped, which is how a tag picks from a union. */
  #strictly(type: Type): Type {
    return memoized(this.#applied, type, () =>
      mapMembers(this.#refine(type), (member) =>
        this.#rulesOut(member) ? NEVER : this.#rewrite(member, (fact, field) => fact.#strictly(field)),
      ),
    );
  }

  #rulesOut(member: Type): boolean {
    return [...this.#fields].some(([name, fact]) => {
      if (member.kind === 'object') return fact.excludes(actualField(member, name));
      return isNullish(member) && fact.excludes(ABSENT);
    });
  }

  #rewrite(member: Type, narrow: (fact: NarrowingFact, field: Type) => Type): Type {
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

/** Changes each member of a type, and gives the type itself back if none changed. */
export function mapMembers(type: Type, change: (member: Type) => Type): Type {
  if (type.kind === 'error') return type;
  const members = membersOf(type);
  const changed = members.map(change);
  if (changed.every((member, at) => member === members[at])) return type;
  return fromMembers([...new Set(changed.flatMap(membersOf))]);
}

function memoized(known: WeakMap<Type, Type>, type: Type, work: Narrowing): Type {
  const result = known.get(type) ?? work(type);
  known.set(type, result);
  return result;
}
