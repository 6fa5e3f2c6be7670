import { canonicalJson, isObject, type Json, type JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { ASSERTIONS, mapSubschemas } from '../../schema/keywords.ts';
import { resolveRef } from '../../schema/pointer.ts';

/**
 * Returns a text that is equal for two subschemas if they have the same assertions and defaults, even under different
 * roots. Descriptions and the names of references are ignored.
 */
export function schemaFingerprint(root: Schema, part: Schema): string {
  const refNumbers = new Map<Schema, number>([[part, 0]]);

  function strip(schema: Schema): Schema {
    if (!isObject(schema)) return schema;
    const kept: JsonObject = {};
    for (const keyword of Object.keys(schema).sort()) {
      const [form, value] = [ASSERTIONS.get(keyword), schema[keyword] as Json];
      if (keyword === '$ref') {
        const target = resolveRef(root, value as string);
        if (!refNumbers.has(target)) refNumbers.set(target, refNumbers.size);
        kept.$ref = refNumbers.get(target) as number;
      } else if (form === 'list' || form === 'names') kept[keyword] = (value as Json[]).map(canonicalJson).sort();
      else if (form) kept[keyword] = mapSubschemas(form, value, strip);
      else if (keyword === 'default') kept.default = value;
    }
    return kept;
  }

  const parts: Schema[] = [];
  for (const schema of refNumbers.keys()) parts.push(strip(schema));
  return canonicalJson(parts);
}
