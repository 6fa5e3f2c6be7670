import { isUndeclared, literalOf, membersOf, type Type, unionOf } from '../../../types/index.ts';

const MAX_ROUNDS = 8;
const MAX_MEMBERS = 1000;

/**
 * The type that holds `start` and all that `step` makes of it, or undefined if it keeps growing. It compares by
 * structure, since the subtype relation leaves lengths and undeclared fields to be checked at run time.
 */
export function fixpointType(start: Type, step: (known: Type) => Type): Type | undefined {
  const identify = structuralIds();
  let known = start;
  for (let round = 0; round < MAX_ROUNDS && membersOf(known).length <= MAX_MEMBERS; round++) {
    const next = step(known);
    if (next.kind === 'error') return known;
    const seen = new Set(membersOf(known).map(identify));
    const added = membersOf(next).filter((member) => !seen.has(identify(member)) && seen.add(identify(member)));
    const grown = unionOf([known, ...added]);
    if (identify(grown) === identify(known)) return known;
    known = grown;
  }
  return undefined;
}

/** Gives types numbers that are equal only where their structures are. */
export function structuralIds(): (type: Type | undefined) => number {
  const numbers = new Map<unknown, number>();
  let count = 0;
  const numberOf = (key: unknown): number => {
    if (!numbers.has(key)) numbers.set(key, count++);
    return numbers.get(key) ?? 0;
  };

  function identify(type: Type | undefined): number {
    if (!type || numbers.has(type)) return numberOf(type);
    // Met again inside itself, a recursive type stands under a number of its own.
    numberOf(type);
    const number = type.kind === 'union' ? ofUnion(type.members) : numberOf(JSON.stringify(partsOf(type)));
    numbers.set(type, number);
    return number;
  }

  function ofUnion(members: Type[]): number {
    const distinct = [...new Set(members.map(identify))].sort();
    return distinct.length === 1 ? (distinct[0] ?? 0) : numberOf(distinct.join('|'));
  }

  function partsOf(type: Type): unknown[] {
    if (type.kind === 'list') return ['list', type.prefix?.map(identify), identify(type.item), type.minItems ?? 0];
    if (type.kind !== 'object') return [type.kind, literalOf(type), type.kind === 'number' && type.integer, type.among];
    const fields = [...type.fields].map(([name, field]) => [name, identify(field), isUndeclared(type, name)]).sort();
    return ['object', fields, identify(type.rest), numberOf(type.restAt), type.inexact ?? false];
  }

  return identify;
}
