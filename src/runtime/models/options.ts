// Combines the options of a model with those of an agent, and `options.body` with the request that Tenon builds.
import { isObject, type JsonObject, ownField, writeField } from '../../expr/value.ts';

/** Merges mappings at every depth. Any other value of `over` replaces that of `base`. */
export function mergeBodies(base: JsonObject, over: JsonObject, mode?: 'remove nulls'): JsonObject {
  const merged = { ...base };
  for (const [key, value] of Object.entries(over)) {
    const under = ownField(base, key);
    if (isObject(value) && isObject(under)) writeField(merged, key, mergeBodies(under, value, mode));
    else writeField(merged, key, value === null && mode ? undefined : value);
  }
  return merged;
}
