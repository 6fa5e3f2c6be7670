// Finds the type of a value that a loop or a `reduce` feeds back into itself, by widening the type until it stops
// growing.
import { groupBy } from '../plan/collections.ts';
import { ABSENT, INTEGER, literalOf, NEVER, NUMBER, type Type, type TypeOf } from './type.ts';
import { isInteger, isUndeclared, membersOf, unionOf } from './union.ts';

/**
 * Returns a type that covers all of `types` and is coarse enough for a loop's types to stop growing. Number literals
 * become any number, lists become one list, and objects with the same fields become one object. A type that came from a
 * schema is kept as it is.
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

/** Replaces `error` with `never` throughout the type. */
export function withoutErrors(type: Type, cache: Map<Type, Type> = new Map()): Type {
  if (type.origin) return type;
  const clean = (inner: Type): Type => withoutErrors(inner, cache);
  let result = cache.get(type);
  if (result) return result;
  if (type.kind === 'union') result = unionOf(type.members.map(clean));
  else if (type.kind === 'list') result = { ...type, prefix: type.prefix?.map(clean), item: clean(type.item) };
  else if (type.kind === 'object') {
    const fields = new Map([...type.fields].map(([name, field]) => [name, clean(field)]));
    result = { ...type, fields, rest: type.rest && clean(type.rest) };
  } else result = type.kind === 'error' ? NEVER : type;
  cache.set(type, result);
  return result;
}

const MAX_ROUNDS = 8;
const MAX_MEMBERS = 1000;

/**
 * Returns the type that covers `start` and every result of applying `step` repeatedly, or undefined if it keeps
 * growing. Types are compared by structure, because the subtype relation ignores lengths and undeclared fields.
 */
export function fixpointType(start: Type, step: (current: Type) => Type): Type | undefined {
  const idOf = structuralIds();
  let current = start;
  for (let round = 0; round < MAX_ROUNDS && membersOf(current).length <= MAX_MEMBERS; round++) {
    const next = step(current);
    if (next.kind === 'error') return current;
    const seen = new Set(membersOf(current).map(idOf));
    const added = membersOf(next).filter((member) => !seen.has(idOf(member)) && seen.add(idOf(member)));
    const grown = unionOf([current, ...added]);
    if (idOf(grown) === idOf(current)) return current;
    current = grown;
  }
  return undefined;
}

/** Makes a function that numbers types. Two types get the same number only if they have the same structure. */
export function structuralIds(): (type: Type | undefined) => number {
  const ids = new Map<unknown, number>();
  let count = 0;
  const intern = (key: unknown): number => {
    if (!ids.has(key)) ids.set(key, count++);
    return ids.get(key) ?? 0;
  };

  function idOf(type: Type | undefined): number {
    if (!type || ids.has(type)) return intern(type);
    // A recursive type that is met again inside itself uses this provisional number.
    intern(type);
    const number = type.kind === 'union' ? ofUnion(type.members) : intern(JSON.stringify(partsOf(type)));
    ids.set(type, number);
    return number;
  }

  function ofUnion(members: Type[]): number {
    const distinct = [...new Set(members.map(idOf))].sort();
    return distinct.length === 1 ? (distinct[0] ?? 0) : intern(distinct.join('|'));
  }

  function partsOf(type: Type): unknown[] {
    if (type.kind === 'list') return ['list', type.prefix?.map(idOf), idOf(type.item), type.minItems ?? 0];
    if (type.kind !== 'object')
      return [type.kind, literalOf(type), type.kind === 'number' && type.integer, type.samples];
    const fields = [...type.fields].map(([name, field]) => [name, idOf(field), isUndeclared(type, name)]).sort();
    return ['object', fields, idOf(type.rest), intern(type.restAt), type.inexact ?? false];
  }

  return idOf;
}
