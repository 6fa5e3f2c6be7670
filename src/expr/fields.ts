import { wrongTypeError } from './error.ts';
import { isObject, type JsonObject, type Value } from './value.ts';

/** Reads own data only, so that no key leads to a prototype. */
export function ownField<T>(record: Readonly<Record<string, T>>, key: string | number): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

export function readField(object: Value, name: string): Value {
  if (isObject(object)) return ownField(object, name);
  if (name === 'length' && (typeof object === 'string' || Array.isArray(object))) return object.length;
  throw wrongTypeError('an object', object);
}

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

/** An absent value is left out, and `__proto__` is a key like any other. */
export function writeField(object: JsonObject, key: string, value: Value): void {
  if (value === undefined) delete object[key];
  else if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}
