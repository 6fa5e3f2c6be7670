import type { Json, JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { listedSchemas, namedSchemas } from './keywords.ts';
import { memberSchemas } from './members.ts';
import type { SchemaValidator } from './validator.ts';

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
