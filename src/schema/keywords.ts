// The keywords of JSON Schema 2020-12, and helpers that read the subschemas under them.
import type { Json, JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';

/** The kind of value that a keyword takes. */
export type KeywordForm =
  | ('schema' | 'schemas' | 'named schemas')
  | ('any' | 'text' | 'flag' | 'list' | 'number' | 'positive' | 'count' | 'names' | 'named names' | 'types');

const table = (forms: Partial<Record<KeywordForm, string>>): Map<string, KeywordForm> =>
  new Map(
    Object.entries(forms).flatMap(([form, names]) => names.split(/\s+/).map((name) => [name, form as KeywordForm])),
  );

/** The keywords that decide whether a value is valid. */
export const ASSERTIONS = table({
  schema: `items contains additionalProperties propertyNames if then else not unevaluatedItems unevaluatedProperties`,
  schemas: 'prefixItems allOf anyOf oneOf',
  'named schemas': 'properties patternProperties dependentSchemas',
  any: 'const',
  text: '$ref pattern format',
  flag: 'uniqueItems',
  list: 'enum',
  number: 'minimum maximum exclusiveMinimum exclusiveMaximum',
  positive: 'multipleOf',
  count: 'minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties',
  names: 'required',
  'named names': 'dependentRequired',
  types: 'type',
});

/** The keywords that only describe or name a schema. */
export const ANNOTATIONS = table({
  schema: 'contentSchema',
  'named schemas': '$defs definitions',
  any: 'default',
  text: '$schema $id $anchor $dynamicAnchor $comment title description contentEncoding contentMediaType',
  flag: 'deprecated readOnly writeOnly x-sensitive',
  list: 'examples',
});

/** Returns a keyword's value with `map` applied to each subschema in it. */
export function mapSubschemas(form: KeywordForm, value: Json, map: (schema: Schema) => Schema): Json {
  if (form === 'schema') return map(value as Schema);
  if (form === 'schemas') return (value as Schema[]).map((schema) => map(schema));
  if (form !== 'named schemas') return value;
  return Object.fromEntries(namedSchemas(value).map(([name, schema]) => [name, map(schema)]));
}

/** Returns the entries of a keyword such as `properties`, or none if the keyword is missing. */
export function namedSchemas(value: Json | undefined): [string, Schema][] {
  return Object.entries((value ?? {}) as Record<string, Schema>);
}

/** Returns the items of a keyword such as `anyOf`, or none if the keyword is missing. */
export function listedSchemas(value: Json | undefined): Schema[] {
  return (value ?? []) as Schema[];
}

/** Returns the subschemas that apply to the value itself and not to its parts, except for `$ref`. */
export function inPlaceSchemas(schema: JsonObject): Schema[] {
  const single = [schema.not, schema.if, schema.then, schema.else].filter((inner) => inner !== undefined) as Schema[];
  const dependent = namedSchemas(schema.dependentSchemas).map(([, inner]) => inner);
  return [...single, ...[schema.allOf, schema.anyOf, schema.oneOf].flatMap(listedSchemas), ...dependent];
}
