import type { JsonObject } from '../expr/value.ts';
import { isObject, type Json } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';

export type JsonPath = (string | number)[];

/** The keys of a JSON pointer such as `/a~1b/0`. */
export function pointerKeys(pointer: string): string[] {
  const keys = pointer.split('/').slice(1);
  return keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** The `$ref` that names a place in the same schema. */
export function refTo(path: JsonPath): string {
  const escaped = path.map((key) => String(key).replaceAll('~', '~0').replaceAll('/', '~1'));
  return ['#', ...escaped.map((key) => key.replace(/[^\w$.~\u0080-\uffff-]/g, encodeURIComponent))].join('/');
}

export function childOf(value: Json | undefined, key: string | number): Json | undefined {
  if (Array.isArray(value)) return /^(0|[1-9]\d*)$/.test(String(key)) ? value[Number(key)] : undefined;
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** The target of a `$ref` of a compiled schema, which is always a pointer into that schema. */
export function resolveRef(root: Schema, ref: string): Schema {
  const target = pointerKeys(decodeURIComponent(ref)).reduce(childOf, root);
  if (!ref.startsWith('#') || !isSchema(target)) throw new Error(`The schema has nothing at ${ref}`);
  return target;
}

export function isSchema(value: unknown): value is Schema {
  return typeof value === 'boolean' || isObject(value);
}

/** The schema as it must be to lie at this pointer inside another. */
export function rebaseRefs(pointer: string, schema: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(schema).replaceAll('"$ref":"#', () => `"$ref":"#${pointer}`));
}
