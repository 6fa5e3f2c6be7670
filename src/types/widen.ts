import { groupBy } from '../plan/collections.ts';
import { ABSENT, INTEGER, literalOf, NEVER, NUMBER, type Type, type TypeOf } from './type.ts';
import { isInteger, isUndeclared, membersOf, unionOf } from './union.ts';

/**
 * A type for the values of all these, coarse enough that a loop's types stop growing: several numbers become any
 * number, several lists one list, and objects with the same fields one object. What a schema gave is kept as it is.
 */
export function widen(types: Type[]): Type {
  const members = membersOf(unionOf(types));
  const groups = groupBy(members, groupOf);
  return unionOf([...groups.values()].map(mergeGroup));
}

function groupOf(type: Type): unknown {
  if (type.origin) return type;
  if (type.kind === 'object') return JSON.stringify([[...type.fields.keys()].sort(), !type.rest]);
  return type.kind === 'number' || type.kind === 'list' ? type.kind : type;
}

function mergeGroup(group: Type[]): Type {
  const [first = NEVER] = group;
  if (group.length === 1) return first;
  if (first.kind === 'list') return mergeLists(group as TypeOf<'list'>[]);
  if (first.kind === 'object') return mergeObjects(group as TypeOf<'object'>[], first);
  return group.every(isInteger) ? INTEGER : NUMBER;
}

function mergeLists(lists: TypeOf<'list'>[]): Type {
  const minItems = lists.reduce((least, list) => Math.min(least, list.minItems ?? 0), Number.POSITIVE_INFINITY);
  if (lists.every((list) => list.item.kind === 'never' && (list.prefix?.length ?? 0) === minItems)) {
    const prefix = Array.from({ length: minItems }, (_, at) => widen(lists.map((list) => list.prefix?.[at] ?? NEVER)));
    return { kind: 'list', prefix, item: NEVER, minItems };
  }
  const item = widen(lists.flatMap((list) => [...(list.prefix ?? []), list.item]));
  return { kind: 'list', item, minItems: Math.min(minItems, 1) };
}

function mergeObjects(objects: TypeOf<'object'>[], first: TypeOf<'object'>): Type {
  const fieldAt = (name: string): Type => widen(objects.map(({ fields }) => fields.get(name) ?? ABSENT));
  return {
    kind: 'object',
    fields: new Map([...first.fields.keys()].map((name) => [name, fieldAt(name)])),
    rest: first.rest && widen(objects.map(({ rest }) => rest ?? NEVER)),
    inexact: objects.some(({ inexact }) => inexact),
    undeclared: new Set(objects.flatMap(({ undeclared = [] }) => [...undeclared])),
  };
}

/** The type with `never` wherever a mistake left a gap in it. */
export function withoutErrors(type: Type, done: Map<Type, Type> = new Map()): Type {
  if (type.origin) return type;
  const clean = (inner: Type): Type => withoutErrors(inner, done);
  let result = done.get(type);
  if (result) return result;
  if (type.kind === 'union') result = unionOf(type.members.map(clean));
  else if (type.kind === 'list') result = { ...type, prefix: type.prefix?.map(clean), item: clean(type.item) };
  else if (type.kind === 'object') {
    const fields = new Map([...type.fields].map(([name, field]) => [name, clean(field)]));
    result = { ...type, fields, rest: type.rest && clean(type.rest) };
  } else result = type.kind === 'error' ? NEVER : type;
  done.set(type, result);
  return result;
}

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
