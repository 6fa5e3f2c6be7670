import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import { ASSERTIONS } from '../../schema/keywords.ts';
import { keyPlace } from '../diagnostics/finding.ts';
import type { SchemaReporter } from './mistake.ts';
import type { SchemaNode } from './node.ts';
import { isUnrecognizedKey } from './suggestions.ts';

const TYPE_NAMES: unknown[] = ['string', 'number', 'integer', 'boolean', 'array', 'object'];
const BESIDE_PROPERTIES = ['type', 'required', 'additionalProperties'];

/** Fields written where keywords belong would be ignored, and the schema would allow anything. */
export function checkMisplacedFields(schema: JsonObject, site: SchemaNode, complain: SchemaReporter): void {
  if (schema.properties !== undefined || (schema.type ?? 'object') !== 'object') return;
  const keys = Object.keys(schema);
  if (keys.some((key) => ASSERTIONS.has(key) && !BESIDE_PROPERTIES.includes(key))) return;
  for (const key of keys.filter(isUnrecognizedKey)) {
    const mistake = explainMisplacedField(key, schema[key] as Json);
    if (!mistake) continue;
    complain({ at: keyPlace((site.child(key) as SchemaNode).place), ...mistake });
    return;
  }
}

function explainMisplacedField(key: string, value: Json): { message: string; hint: string } | undefined {
  if (typeof value === 'string' && value.includes('${{')) {
    return {
      message: 'Expected a JSON Schema, but this holds an expression.',
      hint: 'A schema gives only the type. Values go under `result`, or under `with` for a call.',
    };
  }
  const type = isObject(value) ? value.type : value;
  if (!TYPE_NAMES.includes(type)) return undefined;
  return {
    message: `"${key}" is not a keyword of JSON Schema, so it would be ignored.`,
    hint: `Fields go under "properties": { type: object, properties: { ${key}: { type: ${type} } } }.`,
  };
}
