// JSON values as expressions see them, and the basic operations on them: reading and writing fields, and converting to
// text.
import { wrongTypeError } from './error.ts';

export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

/**
 * A JSON value, or `undefined` for an absent one, such as a missing field or a skipped step's result. An absent value
 * is left out of an object, and becomes null in a list.
 */
export type Value = Json | undefined;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Returns JSON text with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value ?? null, (_key, inner: unknown) =>
    isObject(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => byCodeUnit(a, b))) : inner,
  );
}

/** Compares strings in an order that does not depend on the locale. */
export function byCodeUnit(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Ends a `switch` or a chain of tests that must cover every case. A missing case is a type error at the call. */
export function assertNever(value: never): never {
  throw new Error(`Unhandled case: ${JSON.stringify(value)}`);
}

/** Reads an own property only, so that a key such as `constructor` never reaches a prototype. */
export function ownField<T>(record: Readonly<Record<string, T>>, key: string | number): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Evaluates `object.name`. */
export function readField(object: Value, name: string): Value {
  if (isObject(object)) return ownField(object, name);
  if (name === 'length' && (typeof object === 'string' || Array.isArray(object))) return object.length;
  throw wrongTypeError('an object', object);
}

/** Evaluates `object[index]`. */
export function readIndex(object: Value, index: Value): Value {
  if (typeof index === 'string' && isObject(object)) return readField(object, index);
  if (typeof object !== 'string' && !Array.isArray(object)) {
    throw isObject(object)
      ? wrongTypeError('a string as the key', index)
      : wrongTypeError('a list or an object', object);
  }
  if (typeof index !== 'number') throw wrongTypeError('a number as the index', index);
  return object[index];
}

/** Sets a field, or deletes it if the value is absent. `__proto__` is treated as an ordinary key. */
export function writeField(object: JsonObject, key: string, value: Value): void {
  if (value === undefined) delete object[key];
  else if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Converts a value to text: a string stays as it is, and anything else becomes JSON. Throws for null and absent. */
export function asText(value: Value): string {
  if (typeof value === 'string') return value;
  if (value === undefined || value === null) throw wrongTypeError('a value to write into text', value);
  return JSON.stringify(value);
}

export function isScalar(value: unknown): value is string | number | boolean {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
}

/** Converts a scalar to text. Inside an expression, a list or an object needs an explicit `JSON.stringify`. */
export function scalarText(value: Value): string {
  if (!isScalar(value)) throw wrongTypeError('a string, a number or a boolean', value);
  return asText(value);
}
