// Works out which subschemas apply to a member of a value, meaning a field of an object or an item of a list.
import type { Json, JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { listedSchemas, namedSchemas } from './keywords.ts';
import { patternOf } from './pattern/index.ts';
import { childOf } from './pointer.ts';
import type { SchemaValidator } from './validator.ts';

/** Returns the subschemas that the schema directly applies to a field, or to an item if `key` is a number. */
export function memberSchemas(schema: JsonObject, key: string | number): Schema[] {
  const isItem = typeof key === 'number';
  const declared = isItem ? listedSchemas(schema.prefixItems)[key] : childOf(schema.properties, key);
  const found = declared === undefined ? [] : [declared as Schema];
  if (!isItem && schema.patternProperties)
    for (const [pattern, inner] of namedSchemas(schema.patternProperties))
      if (patternOf(pattern).test(key)) found.push(inner);
  const rest = isItem ? schema.items : schema.additionalProperties;
  return found.length > 0 || rest === undefined ? found : [rest as Schema];
}

/**
 * Implements `unevaluatedProperties` and `unevaluatedItems`. Returns the key of the first member that no other keyword
 * covers and that does not match the schema for such members.
 */
export function firstInvalidUnevaluated(
  validator: SchemaValidator,
  schema: JsonObject,
  value: Json[] | JsonObject,
): string | number | undefined {
  const keyword = Array.isArray(value) ? 'unevaluatedItems' : 'unevaluatedProperties';
  const applied = appliedTo(validator, schema, value);
  if (applied.some((inner) => inner !== schema && inner[keyword] !== undefined)) return undefined;
  for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const evaluates = (inner: JsonObject): boolean =>
      memberSchemas(inner, key).length > 0 ||
      (typeof key === 'number' && validator.fits((inner.contains ?? false) as Schema, member));
    if (!applied.some(evaluates) && !validator.fits(schema[keyword] as Schema, member)) return key;
  }
  return undefined;
}

/** Returns the schema and every subschema that applies to this same value. */
function appliedTo(validator: SchemaValidator, schema: JsonObject, value: Json): JsonObject[] {
  const applied = new Set<Schema>([schema]);
  for (const part of applied) {
    if (typeof part === 'boolean') continue;
    const fits = (inner: Schema): boolean => validator.fits(inner, value);
    const inner = [...listedSchemas(part.allOf), ...[part.anyOf, part.oneOf].flatMap(listedSchemas).filter(fits)];
    if (typeof part.$ref === 'string') inner.push(validator.target(part.$ref));
    if (part.if !== undefined)
      inner.push(...((fits(part.if as Schema) ? [part.if, part.then ?? true] : [part.else ?? true]) as Schema[]));
    for (const [name, dependent] of namedSchemas(part.dependentSchemas))
      if (!Array.isArray(value) && Object.hasOwn(value as JsonObject, name)) inner.push(dependent);
    for (const each of inner) applied.add(each);
  }
  return [...applied].filter((part) => typeof part === 'object');
}
