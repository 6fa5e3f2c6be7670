// Fits an agent's `output` to the part of JSON Schema that providers can enforce. The engine still checks all of it.
import { isObject, type JsonObject } from '../../../expr/value.ts';
import type { Schema } from '../../../plan/reference.ts';
import { ANNOTATIONS, ASSERTIONS, mapSubschemas, namedSchemas } from '../../../schema/keywords.ts';

const KEPT = 'type properties required items enum const anyOf $ref $defs definitions title description'.split(' ');
/** The limits that all providers but Anthropic enforce. */
export const BOUNDS = ['minimum', 'maximum', 'minItems', 'maxItems'];
/** Without one of these keywords, a closed schema would refuse answers that the author asks for. */
const WIDENING = ['allOf', 'prefixItems', 'patternProperties', 'if', 'dependentSchemas', 'unevaluatedProperties'];

export interface ClosedSchema {
  schema: JsonObject;
  /** The root is an object and every property is required, which OpenAI's strict mode demands. */
  isStrict: boolean;
}

/**
 * Returns the schema with each object closed to undeclared fields, and with only the keywords that providers know.
 * Returns undefined if that would rule out answers that matter, as it would for a map with keys of any name.
 */
export function closedSchema(root: Schema, alsoKept: string[] = []): ClosedSchema | undefined {
  let isPossible = true;
  let isStrict = isObject(root) && root.type === 'object';

  function close(given: Schema): Schema {
    if (!isObject(given) || !canClose(given)) {
      isPossible = false;
      return given;
    }
    const { oneOf, ...own } = given;
    const closed: JsonObject = {};
    for (const [keyword, value] of Object.entries(oneOf ? { ...own, anyOf: oneOf } : own)) {
      if (!KEPT.includes(keyword) && !alsoKept.includes(keyword)) continue;
      closed[keyword] = mapSubschemas(ASSERTIONS.get(keyword) ?? ANNOTATIONS.get(keyword) ?? 'any', value, close);
    }
    if (!own.properties) return closed;
    isStrict &&= namedSchemas(own.properties).every(([name]) => requiredOf(own).includes(name));
    return { ...closed, additionalProperties: false };
  }

  const schema = close(root) as JsonObject;
  return isPossible ? { schema, isStrict } : undefined;
}

function canClose(schema: JsonObject): boolean {
  const { type, properties, additionalProperties, items, $ref } = schema;
  if (additionalProperties || WIDENING.some((keyword) => keyword in schema)) return false;
  const alternatives = [schema.anyOf, schema.oneOf, $ref].filter(Boolean).length;
  if (alternatives > 0) {
    const isDefinition = $ref === undefined || /^#(\/(\$defs|definitions)\/[^/]+)?$/.test(String($ref));
    return alternatives === 1 && isDefinition && !properties && type === undefined;
  }
  const types = [type].flat();
  if (types.includes('object') && !(isObject(properties) && requiredOf(schema).every((name) => name in properties))) {
    return false;
  }
  if (types.includes('array') && !items) return false;
  return type !== undefined || 'enum' in schema || 'const' in schema;
}

function requiredOf({ required = [] }: JsonObject): string[] {
  return required as string[];
}

/** The `json_schema` of OpenAI's formats. Outside strict mode they take any schema, and follow it as well as they can. */
export function openAiSchema(output: Schema): { name: string; schema: JsonObject; strict: boolean } {
  const closed = closedSchema(output, BOUNDS);
  return { name: 'answer', schema: closed?.schema ?? (output as JsonObject), strict: closed?.isStrict ?? false };
}
