// JSON pointers, and the `$ref`s that use them.
import type { JsonObject } from '../expr/value.ts';
import { isObject, type Json } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';

export type JsonPath = (string | number)[];

/** Splits a JSON pointer into its keys: `/a~1b/0` gives `a/b` and `0`. */
export function pointerKeys(pointer: string): string[] {
  const keys = pointer.split('/').slice(1);
  return keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** Returns the `$ref` that points to this path in the same schema. */
export function refTo(path: JsonPath): string {
  const escaped = path.map((key) => String(key).replaceAll('~', '~0').replaceAll('/', '~1'));
  return ['#', ...escaped.map((key) => key.replace(/[^\w$.~\u0080-\uffff-]/g, encodeURIComponent))].join('/');
}

/** Returns an object's own field or a list's item, or undefined if there is none. */
export function childOf(value: Json | undefined, key: string | number): Json | undefined {
  if (Array.isArray(value)) return /^(0|[1-9]\d*)$/.test(String(key)) ? value[Number(key)] : undefined;
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** Returns the target of a `$ref`. In a compiled schema, every `$ref` is a pointer into that same schema. */
export function resolveRef(root: Schema, ref: string): Schema {
  const target = pointerKeys(decodeURIComponent(ref)).reduce(childOf, root);
  if (!ref.startsWith('#') || !isSchema(target)) throw new Error(`The schema has nothing at ${ref}`);
  return target;
}

export function isSchema(value: unknown): value is Schema {
  return typeof value === 'boolean' || isObject(value);
}

/** Returns a copy of the schema whose `$ref`s still work when it is embedded in another schema at `pointer`. */
export function rebaseRefs(pointer: string, schema: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(schema).replaceAll('"$ref":"#', () => `"$ref":"#${pointer}`));
}
