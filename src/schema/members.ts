import type { Json, JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { listedSchemas, namedSchemas } from './keywords.ts';
import { patternOf } from './pattern/index.ts';
import { childOf } from './pointer.ts';
import type { SchemaValidator } from './validator.ts';

/** The subschemas that a schema itself applies to a field or, for a number, to an item. */
export function memberSchemas(schema: JsonObject, key: string | number): Schema[] {
  const item = typeof key === 'number';
  const own = item ? listedSchemas(schema.prefixItems)[key] : childOf(schema.properties, key);
  const found = own === undefined ? [] : [own as Schema];
  if (!item && schema.patternProperties)
    for (const [pattern, inner] of namedSchemas(schema.patternProperties))
      if (patternOf(pattern).test(key)) found.push(inner);
  const rest = item ? schema.items : schema.additionalProperties;
  return found.length > 0 || rest === undefined ? found : [rest as Schema];
}

/** The key of the first member that no keyword has evaluated and that does not fit the schema for such members. */
export function firstInvalidUnevaluated(
  checker: SchemaValidator,
  schema: JsonObject,
  value: Json[] | JsonObject,
): string | number | undefined {
  const keyword = Array.isArray(value) ? 'unevaluatedItems' : 'unevaluatedProperties';
  const applied = appliedTo(checker, schema, value);
  if (applied.some((inner) => inner !== schema && inner[keyword] !== undefined)) return undefined;
  for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const evaluates = (inner: JsonObject): boolean =>
      memberSchemas(inner, key).length > 0 ||
      (typeof key === 'number' && checker.fits((inner.contains ?? false) as Schema, member));
    if (!applied.some(evaluates) && !checker.fits(schema[keyword] as Schema, member)) return key;
  }
  return undefined;
}

/** The schema and all its parts that hold for this same value. */
function appliedTo(checker: SchemaValidator, schema: JsonObject, value: Json): JsonObject[] {
  const applied = new Set<Schema>([schema]);
  for (const part of applied) {
    if (typeof part === 'boolean') continue;
    const fits = (inner: Schema): boolean => checker.fits(inner, value);
    const inner = [...listedSchemas(part.allOf), ...[part.anyOf, part.oneOf].flatMap(listedSchemas).filter(fits)];
    if (typeof part.$ref === 'string') inner.push(checker.target(part.$ref));
    if (part.if !== undefined)
      inner.push(...((fits(part.if as Schema) ? [part.if, part.then ?? true] : [part.else ?? true]) as Schema[]));
    for (const [name, dependent] of namedSchemas(part.dependentSchemas))
      if (!Array.isArray(value) && Object.hasOwn(value as JsonObject, name)) inner.push(dependent);
    for (const each of inner) applied.add(each);
  }
  return [...applied].filter((part) => typeof part === 'object');
}
