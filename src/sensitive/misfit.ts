import { isObject, type JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { withSchemaMarks } from './declared.ts';
import { STRUCTURE } from './keys.ts';
import { childSchemasOf, withDescendants, withInPlaceSchemas } from './subschemas.ts';
import { CLEAN, computedFrom, joinTaints, type Taint, taintAtKey } from './taint.ts';

const OTHER_FIELD_KEYWORDS = ['additionalProperties', 'unevaluatedProperties', 'patternProperties', 'propertyNames'];

/** Whether a field can fail this schema without being named in it. */
const constrainsOtherFields = (schema: JsonObject): boolean =>
  OTHER_FIELD_KEYWORDS.some((key) => (schema[key] ?? true) !== true);

const constrainsOtherFieldsCache = new WeakMap<JsonObject, boolean>();

/** The message that a value does not fit a schema. It quotes no value, but may name a field that only the value has. */
export function taintOfSchemaError(value: Taint, root: Schema | undefined): Taint {
  if (!isObject(root)) return CLEAN;
  if (!constrainsOtherFieldsCache.has(root))
    constrainsOtherFieldsCache.set(root, withDescendants(root, root).some(constrainsOtherFields));
  const visited = new Set<JsonObject>();
  const namesIn = (taint: Taint, schema: JsonObject): Taint => {
    if (taint === CLEAN) return CLEAN;
    // Schemas that refer to one another can be unfolded without end.
    if (visited.has(schema)) return computedFrom(taint);
    visited.add(schema);
    const companions = withInPlaceSchemas(root, schema);
    const inner = companions.flatMap(childSchemasOf);
    return joinTaints(
      companions.some(constrainsOtherFields) ? computedFrom(taintAtKey(taint, STRUCTURE)) : CLEAN,
      ...inner.map((child) => namesIn(taintAtKey(taint, child.key), child.schema)),
    );
  };
  return constrainsOtherFieldsCache.get(root) ? namesIn(withSchemaMarks(value, root), root) : CLEAN;
}
