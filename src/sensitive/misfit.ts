import { isObject, type JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { marked } from './declared.ts';
import { NAMES } from './keys.ts';
import { childrenOf, withCompanions, withDescendants } from './subschemas.ts';
import { CLEAN, computedFrom, join, partOf, type Taint } from './taint.ts';

const OF_OTHER_FIELDS = ['additionalProperties', 'unevaluatedProperties', 'patternProperties', 'propertyNames'];

/** Whether a field can fail this schema without being named in it. */
const judgesOthers = (schema: JsonObject): boolean => OF_OTHER_FIELDS.some((key) => (schema[key] ?? true) !== true);

const judging = new WeakMap<JsonObject, boolean>();

/** The message that a value does not fit a schema. It quotes no value, but may name a field that only the value has. */
export function misfitOf(value: Taint, root: Schema | undefined): Taint {
  if (!isObject(root)) return CLEAN;
  if (!judging.has(root)) judging.set(root, withDescendants(root, root).some(judgesOthers));
  const visited = new Set<JsonObject>();
  const namesIn = (taint: Taint, schema: JsonObject): Taint => {
    if (taint === CLEAN) return CLEAN;
    // Schemas that refer to one another can be unfolded without end.
    if (visited.has(schema)) return computedFrom(taint);
    visited.add(schema);
    const companions = withCompanions(root, schema);
    const inner = companions.flatMap(childrenOf);
    return join(
      companions.some(judgesOthers) ? computedFrom(partOf(taint, NAMES)) : CLEAN,
      ...inner.map((child) => namesIn(partOf(taint, child.key), child.schema)),
    );
  };
  return judging.get(root) ? namesIn(marked(value, root), root) : CLEAN;
}
