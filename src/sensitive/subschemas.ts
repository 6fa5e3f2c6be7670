// Lists the subschemas of a JSON Schema that may apply to a value or to its parts, for finding `x-sensitive` marks.
import { isObject, type Json, type JsonObject } from '../expr/value.ts';
import { reachable } from '../plan/collections.ts';
import type { Schema } from '../plan/reference.ts';
import { patternOf } from '../schema/pattern/index.ts';
import { resolveRef } from '../schema/pointer.ts';
import { ANY_FIELD, ANY_ITEM, type PartKey, STRUCTURE, wildcardOf } from './taint.ts';

export const SENSITIVE_KEYWORD = 'x-sensitive';

/** A subschema that applies to a part of a value. */
export interface ChildSchema {
  key: PartKey;
  schema: JsonObject;
  /** For a wildcard key, says which field names or positions the subschema applies to. */
  matchesKey?: (key: PartKey) => boolean;
}

export const schemasIn = (value: Json | undefined): JsonObject[] => [value].flat().filter(isObject);
export const entriesOf = (value: Json | undefined): [string, Json][] => (isObject(value) ? Object.entries(value) : []);

/** Returns the subschemas that always apply to the same value: the target of `$ref`, and `allOf`. */
export function conjunctsOf(root: Schema, { $ref, allOf }: JsonObject): JsonObject[] {
  return [...schemasIn(typeof $ref === 'string' ? resolveRef(root, $ref) : undefined), ...schemasIn(allOf)];
}

/** Returns the subschemas that may apply to the same value, such as the branches of `anyOf`. */
function inPlaceSchemasOf(root: Schema, schema: JsonObject): JsonObject[] {
  const dependent = entriesOf(schema.dependentSchemas).map(([, inner]) => inner);
  const others = [schema.anyOf, schema.oneOf, schema.if, schema.then, schema.else, dependent];
  return [...conjunctsOf(root, schema), ...others.flatMap(schemasIn)];
}

/** Returns the subschemas for the value's fields, items and field names. */
export function childSchemasOf(schema: JsonObject): ChildSchema[] {
  const children: ChildSchema[] = [];
  const add = (key: PartKey, value: Json | undefined, matchesKey?: ChildSchema['matchesKey']): void => {
    if (isObject(value)) children.push({ key, schema: value, matchesKey });
  };
  const prefix = Array.isArray(schema.prefixItems) ? schema.prefixItems : [];
  const isUndeclared = (key: PartKey): boolean => !Object.hasOwn((schema.properties ?? {}) as object, key);
  for (const [name, inner] of entriesOf(schema.properties)) add(name, inner);
  for (const [source, inner] of entriesOf(schema.patternProperties))
    add(ANY_FIELD, inner, (key) => patternOf(source).test(String(key)));
  for (const inner of [schema.additionalProperties, schema.unevaluatedProperties]) add(ANY_FIELD, inner, isUndeclared);
  for (const [position, inner] of prefix.entries()) add(position, inner);
  for (const inner of [schema.items, schema.unevaluatedItems])
    add(ANY_ITEM, inner, (key) => Number(key) >= prefix.length);
  add(ANY_ITEM, schema.contains);
  add(STRUCTURE, schema.propertyNames);
  return children;
}

/** Whether the subschema may apply to the part of the value at `key`. */
export function appliesAt(child: ChildSchema, key: PartKey): boolean {
  if (child.key === key || wildcardOf(child.key) === key) return true;
  return child.key === wildcardOf(key) && (child.matchesKey?.(key) ?? true);
}

/** Returns `starts` and every schema that `next` leads to, each once. */
function closure(starts: JsonObject[], next: (schema: JsonObject) => JsonObject[]): JsonObject[] {
  return [...reachable(starts, next)];
}

/** Returns the schema and every subschema that may apply to the same value. */
export function withInPlaceSchemas(root: Schema, schema: JsonObject): JsonObject[] {
  return closure([schema], (current) => inPlaceSchemasOf(root, current));
}

/** Returns the schema and every subschema for the value or anything in it, including `contentSchema`. */
export function withDescendants(root: Schema, schema: JsonObject): JsonObject[] {
  return closure([schema], (current) => [
    ...inPlaceSchemasOf(root, current),
    ...childSchemasOf(current).map((child) => child.schema),
    ...schemasIn(current.contentSchema),
  ]);
}
