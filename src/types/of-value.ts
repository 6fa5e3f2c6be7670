// Converts JSON values to types, and a type with only one value back to that value.
import { isObject, type Json, type JsonObject } from '../expr/value.ts';
import { addToGroup } from '../plan/collections.ts';
import { literalOf, NULL, objectOf, type Type, tupleOf } from './type.ts';
import { fromMembers, orAbsent } from './union.ts';

/** Returns the literal type that holds this value and no other. */
export function typeOfValue(value: Json): Type {
  if (value === null) return NULL;
  if (typeof value === 'string') return { kind: 'string', value };
  if (typeof value === 'boolean') return { kind: 'boolean', value };
  if (typeof value === 'number') return { kind: 'number', integer: Number.isInteger(value), value };
  if (Array.isArray(value)) return tupleOf(value.map(typeOfValue));
  return objectOf(new Map(Object.entries(value).map(([name, field]) => [name, typeOfValue(field)])));
}

/** Returns the type's only value, or undefined if it has more than one. */
export function valueOfType(type: Type): Json | undefined {
  if (type.kind === 'list') {
    const isFixed = type.item.kind === 'never' && (type.prefix?.length ?? 0) === type.minItems;
    const items = isFixed && !type.origin ? (type.prefix ?? []).map(valueOfType) : [undefined];
    return items.includes(undefined) ? undefined : (items as Json[]);
  }
  if (type.kind !== 'object') return type.kind === 'null' ? null : literalOf(type);
  if (type.origin || type.inexact || type.rest) return undefined;
  const entries = [...type.fields].map(([name, field]) => [name, valueOfType(field)]);
  return entries.some(([, value]) => value === undefined) ? undefined : Object.fromEntries(entries);
}

/**
 * Returns the type of a `vars` setting from its values in all environments. The type is not a literal one, because the
 * setting may later be changed to a similar value.
 */
export function typeOfSamples(values: Json[]): Type {
  const members: Type[] = [];
  const strings = [...new Set(values.filter((value) => typeof value === 'string'))];
  const numbers = [...new Set(values.filter((value) => typeof value === 'number'))];
  const booleans = [...new Set(values.filter((value) => typeof value === 'boolean'))];
  const lists = values.filter((value) => Array.isArray(value));
  const objects = values.filter(isObject);
  if (strings.length > 0) members.push({ kind: 'string', samples: strings });
  if (numbers.length > 0) members.push({ kind: 'number', integer: numbers.every(Number.isInteger), samples: numbers });
  if (booleans.length > 0) members.push({ kind: 'boolean', samples: booleans });
  if (lists.length > 0) {
    const minItems = lists.reduce((least, list) => Math.min(least, list.length), Number.POSITIVE_INFINITY);
    members.push({ kind: 'list', item: typeOfSamples(lists.flat()), minItems });
  }
  if (objects.length > 0) members.push(typeOfObjects(objects));
  if (values.includes(null)) members.push(NULL);
  return fromMembers(members);
}

function typeOfObjects(objects: JsonObject[]): Type {
  const samples = new Map<string, Json[]>();
  for (const [name, value] of objects.flatMap((object) => Object.entries(object))) {
    addToGroup(samples, name, value);
  }
  const fields = new Map<string, Type>();
  for (const [name, values] of samples) {
    const type = typeOfSamples(values);
    fields.set(name, values.length < objects.length ? orAbsent(type) : type);
  }
  return objectOf(fields);
}
