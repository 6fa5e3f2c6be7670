import type { JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { listedSchemas, namedSchemas } from './keywords.ts';
import { patternOf } from './pattern/index.ts';
import { childOf } from './pointer.ts';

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
