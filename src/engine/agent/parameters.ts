// Turns a definition's input schema into the parameter schema of the function that a model sees.
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { rebaseRefs, resolveRef } from '../../schema/pointer.ts';

/** The parameters that a model must give to call a definition. Providers accept only an object schema here. */
export interface FunctionParameters {
  schema: JsonObject;
  /** The definition's input is not an object, so it is wrapped in an object with the single field `input`. */
  isWrapped: boolean;
}

const COMBINATORS = ['allOf', 'anyOf', 'oneOf'];
const OPEN_OBJECT_KEYWORDS = [
  'additionalProperties',
  'patternProperties',
  'unevaluatedProperties',
  'if',
  'dependentSchemas',
];

/** The parameters for a definition's input, without the arguments that the author fixed. */
export function functionParametersOf(input: Schema | undefined, fixed: string[]): FunctionParameters {
  if (!isObject(input)) return { schema: { type: 'object', properties: {} }, isWrapped: false };
  const visible = omitProperties(fixed, input, input);
  // A `$ref` may point at a hidden property or at the root, and then needs a copy of the original schema.
  const needsOriginal = JSON.stringify(input).match(/"\$ref":"#(?!\/(\$defs|definitions)\/)/);
  const moved = (schema: JsonObject): JsonObject => rebaseRefs('/$defs/input', schema);
  const whole: JsonObject = needsOriginal ? { ...moved(visible), $defs: { input: moved(input) } } : visible;
  const { $defs, definitions, ...own } = whole;
  const shared = { ...($defs && { $defs }), ...(definitions && !needsOriginal && { definitions }) };
  if (own.type !== undefined && ![own.type].flat().includes('object')) {
    const schema = { type: 'object', properties: { input: own }, required: ['input'], additionalProperties: false };
    return { schema: { ...schema, ...shared }, isWrapped: true };
  }
  // As in a step's `with`, an undeclared field is an error, because no policy could have been written for it.
  const isClosed = 'properties' in own && ![...OPEN_OBJECT_KEYWORDS, ...COMBINATORS].some((keyword) => keyword in own);
  const closing = isClosed ? { additionalProperties: false } : undefined;
  return { schema: { properties: {}, ...own, type: 'object', ...closing, ...shared }, isWrapped: false };
}

/** Removes properties from a schema, following `$ref`, `allOf`, `anyOf` and `oneOf`, which describe the same object. */
function omitProperties(names: string[], schema: JsonObject, root: Schema): JsonObject {
  const { $ref, $schema: _, ...copy } = schema;
  const inner = (one: Json): Json => (isObject(one) ? omitProperties(names, one, root) : one);
  if (isObject(copy.properties)) {
    copy.properties = Object.fromEntries(Object.entries(copy.properties).filter(([name]) => !names.includes(name)));
  }
  if (Array.isArray(copy.required)) copy.required = copy.required.filter((name) => !names.includes(name as string));
  for (const keyword of COMBINATORS) if (Array.isArray(copy[keyword])) copy[keyword] = copy[keyword].map(inner);
  if (typeof $ref !== 'string') return copy;
  const target = inner(resolveRef(root, $ref));
  if (isObject(target) && Object.keys(target).every((key) => !(key in copy))) return { ...target, ...copy };
  return { ...copy, allOf: [target, ...((copy.allOf as Json[] | undefined) ?? [])] };
}
