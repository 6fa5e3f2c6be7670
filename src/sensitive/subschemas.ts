import { isObject, type Json, type JsonObject } from '../expr/value.ts';
import { reachable } from '../plan/collections.ts';
import type { Schema } from '../plan/reference.ts';
import { patternOf } from '../schema/pattern/index.ts';
import { resolveRef } from '../schema/pointer.ts';
import { ANY_FIELD, ANY_ITEM, type PartKey, STRUCTURE, wildcardOf } from './taint.ts';

export const SENSITIVE_KEYWORD = 'x-sensitive';

export interface ChildSchema {
  key: PartKey;
  schema: JsonObject;
  /** Narrows a wildcard. */
  fits?: (key: PartKey) => boolean;
}

export const schemasIn = (value: Json | undefined): JsonObject[] => [value].flat().filter(isObject);
export const entriesOf = (value: Json | undefined): [string, Json][] => (isObject(value) ? Object.entries(value) : []);

/** The subschemas that always hold for the same value. */
export function conjunctsOf(root: Schema, { $ref, allOf }: JsonObject): JsonObject[] {
  return [...schemasIn(typeof $ref === 'string' ? resolveRef(root, $ref) : undefined), ...schemasIn(allOf)];
}

/** The subschemas that may hold for the same value. */
function inPlaceSchemasOf(root: Schema, schema: JsonObject): JsonObject[] {
  const dependent = entriesOf(schema.dependentSchemas).map(([, inner]) => inner);
  const others = [schema.anyOf, schema.oneOf, schema.if, schema.then, schema.else, dependent];
  return [...conjunctsOf(root, schema), ...others.flatMap(schemasIn)];
}

/** The subschemas for the parts of the value. */
export function childSchemasOf(schema: JsonObject): ChildSchema[] {
  const children: ChildSchema[] = [];
  const add = (key: PartKey, value: Json | undefined, fits?: ChildSchema['fits']): void => {
    if (isObject(value)) children.push({ key, schema: value, fits });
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

export function appliesAt(child: ChildSchema, key: PartKey): boolean {
  if (child.key === key || wildcardOf(child.key) === key) return true;
  return child.key === wildcardOf(key) && (child.fits?.(key) ?? true);
}

/** These schemas and all that `next` leads to, each once. */
function closure(starts: JsonObject[], next: (schema: JsonObject) => JsonObject[]): JsonObject[] {
  return [...reachable(starts, next)];
}

/** The schema with all that may hold for the same value. */
export function withInPlaceSchemas(root: Schema, schema: JsonObject): JsonObject[] {
  return closure([schema], (one) => inPlaceSchemasOf(root, one));
}

/** The schema with all that may hold for the value or for anything in it, the content of a string included. */
export function withDescendants(root: Schema, schema: JsonObject): JsonObject[] {
  return closure([schema], (one) => [
    ...inPlaceSchemasOf(root, one),
    ...childSchemasOf(one).map((child) => child.schema),
    ...schemasIn(one.contentSchema),
  ]);
}
