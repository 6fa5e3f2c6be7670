import { wrongTypeError } from './error.ts';
import type { Value } from './value.ts';

/** How a value is written into text: a string as it is, anything else as JSON. Null and absent have no text. */
export function asText(value: Value): string {
  if (typeof value === 'string') return value;
  if (value === undefined || value === null) throw wrongTypeError('a value to write into text', value);
  return JSON.stringify(value);
}

export function isScalar(value: unknown): value is string | number | boolean {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
}

/** Inside an expression, a list or an object becomes text only through `JSON.stringify`. */
export function scalarText(value: Value): string {
  if (!isScalar(value)) throw wrongTypeError('a string, a number or a boolean', value);
  return asText(value);
}
