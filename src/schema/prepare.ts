import type { Json, JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { FORMATS } from './formats.ts';
import { ASSERTIONS, listedSchemas, mapSubschemas, namedSchemas } from './keywords.ts';

/**
 * The same schema in a form that Ajv judges rightly. All else is left out, so that `$async`, `$id` and `nullable`
 * mean nothing to it, and schemas that differ only in their descriptions share one validator.
 */
export function prepareForAjv(schema: Schema): Schema {
  if (typeof schema === 'boolean') return schema;
  const kept: JsonObject = {};
  for (const [keyword, value] of Object.entries(schema)) {
    const form = ASSERTIONS.get(keyword);
    if (form) kept[keyword] = mapSubschemas(form, value, prepareForAjv);
  }
  // Ajv skips the keywords after a `prefixItems` that is longer than the list.
  if (kept.prefixItems && kept.uniqueItems) alsoRequire(kept, { uniqueItems: take(kept, 'uniqueItems') });
  if (kept.prefixItems && kept.contains !== undefined) {
    const present = ['contains', 'minContains', 'maxContains'].filter((keyword) => keyword in kept);
    alsoRequire(kept, Object.fromEntries(present.map((keyword) => [keyword, take(kept, keyword)])));
  }
  if (!Object.hasOwn(FORMATS, kept.format as string)) delete kept.format;
  rewriteProtoKey(kept);
  // `dependentSchemas` has the same blind spot, and is a condition like any other.
  for (const [name, inner] of namedSchemas(kept.dependentSchemas))
    alsoRequire(kept, { if: { not: { type: 'object', required: [name] } }, else: inner });
  delete kept.dependentSchemas;
  return kept;
}

/** Ajv passes over the key `__proto__`, so a pattern stands in for it. */
function rewriteProtoKey(schema: JsonObject): void {
  for (const [keyword, pattern] of [
    ['patternProperties', '(?:__proto__)'],
    ['properties', '^(?:__proto__)$'],
  ] as const) {
    const named = schema[keyword] as JsonObject | undefined;
    if (!named || !Object.hasOwn(named, '__proto__')) continue;
    const patterns = (schema.patternProperties ?? {}) as JsonObject;
    patterns[pattern] = { allOf: [take(named, '__proto__'), patterns[pattern] ?? true] };
    schema.patternProperties = patterns;
  }
}

function take(object: JsonObject, key: string): Json {
  const value = object[key] as Json;
  delete object[key];
  return value;
}

function alsoRequire(schema: JsonObject, inner: Schema): void {
  schema.allOf = [...listedSchemas(schema.allOf), inner];
}
