// Converts an OpenAPI 3.0 or 3.1 schema to a JSON Schema that the compiler accepts.
import { checkKeywordValue, SchemaNode, suggestField } from '../../compiler/index.ts';
import { isObject, type Json, type JsonObject, type Value } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { ASSERTIONS, type KeywordForm, mapSubschemas } from '../../schema/keywords.ts';
import { isCredentialName, UnsupportedError } from '../omission.ts';
import { type Direction, hiddenFields, partsOf } from './direction.ts';
import { type OpenApiDocument, textOf } from './document.ts';

/** A catalog file may be 100 levels deep, and each nested schema takes two levels. */
const MAX_DEPTH = 45;

export interface Conversion {
  document: OpenApiDocument;
  direction: Direction;
  /** Maps one of the document's `$ref`s to the one to write. */
  refer(ref: string): string;
  omit(reason: string): void;
}

/** `name` is the name of the field or parameter. `hidden` lists the fields that the enclosing schema leaves out. */
export function convertSchema(raw: Value, conversion: Conversion, name = '', depth = 0, hidden: string[] = []): Schema {
  if (!isObject(raw)) return typeof raw === 'boolean' ? raw : {};
  if (depth > MAX_DEPTH) throw new UnsupportedError(`a schema is nested more than ${MAX_DEPTH} levels deep`);
  const omitted = [
    ...hidden,
    ...hiddenFields(conversion.document, partsOf(conversion.document, raw), conversion.direction),
  ];
  const schema: JsonObject = {};
  for (const [key, value] of Object.entries(normalizeKeywords(raw))) {
    const form = ASSERTIONS.get(key);
    if (!form || !isValidKeyword(key, form, value, conversion)) continue;
    if (key === '$ref') schema.$ref = conversion.refer(value as string);
    else if (key === 'required') schema.required = (value as string[]).filter((field) => !omitted.includes(field));
    else if (key === 'properties') {
      const fields = Object.entries(value as JsonObject).filter(([field]) => !omitted.includes(field));
      schema.properties = Object.fromEntries(
        fields.map(([field, one]) => [field, convertSchema(one, conversion, field, depth + 1)]),
      );
    } else {
      const inPlace = form === 'schemas' && key !== 'prefixItems';
      schema[key] = mapSubschemas(form, value, (inner) =>
        convertSchema(
          key === 'allOf' ? asBaseOf(raw, inner, conversion) : inner,
          conversion,
          name,
          depth + 1,
          inPlace ? omitted : [],
        ),
      );
    }
  }
  declareRequired(schema);
  allowDigits(schema);
  return { ...annotationsOf(raw, name), ...(raw.nullable === true ? orNull(schema) : schema) };
}

/** Rewrites the keywords that OpenAPI 3.0 defines differently, and corrects mistakes that documents commonly make. */
function normalizeKeywords(raw: JsonObject): JsonObject {
  const schema = { ...raw };
  for (const [flag, bound] of Object.entries({ exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' })) {
    if (typeof raw[flag] !== 'boolean') continue;
    delete schema[flag];
    if (!raw[flag] || raw[bound] === undefined) continue;
    schema[flag] = raw[bound];
    delete schema[bound];
  }
  // With a discriminator, a value may match several branches, which `oneOf` would reject.
  if (raw.discriminator && raw.oneOf && !raw.anyOf) {
    schema.anyOf = raw.oneOf;
    delete schema.oneOf;
  }
  if (raw.type === 'string' && Array.isArray(raw.enum))
    schema.enum = raw.enum.map((value) => (typeof value === 'object' ? value : String(value)));
  if (Array.isArray(raw.required)) schema.required = [...new Set(raw.required)];
  if (raw.type === undefined && (raw.properties || raw.items))
    return { type: raw.items ? 'array' : 'object', ...schema };
  return schema;
}

function isValidKeyword(key: string, form: KeywordForm, value: Json, { omit }: Conversion): boolean {
  const inexact = (one: Json): boolean => typeof one === 'number' && Math.abs(one) > Number.MAX_SAFE_INTEGER;
  // No value can exceed such a bound, so it is dropped without a warning.
  if (inexact(value) && key !== 'const') return false;
  let mistake = [value].flat().some(inexact) ? 'It has a number that is too large to hold exactly.' : undefined;
  checkKeywordValue(key, form, new SchemaNode(value, { file: '', path: [] }), ({ message }) => {
    mistake ??= message;
  });
  if (form === 'schema' && Array.isArray(value)) mistake ??= 'It must be one schema, but is a list.';
  if (mistake) omit(`the keyword ${key}: ${mistake.replace(/\.$/, '')}`);
  return !mistake;
}

/**
 * A base schema may list its subtypes in `oneOf` while each includes the base in `allOf`. Validation would then never
 * end, so a subtype includes the base without that list.
 */
function asBaseOf(subtype: JsonObject, member: Schema, { document }: Conversion): Schema {
  const targetOf = (one: Value): Value =>
    isObject(one) && typeof one.$ref === 'string' ? document.target(one.$ref) : one;
  const base = targetOf(member);
  if (!isObject(base)) return member;
  const { oneOf, anyOf, ...rest } = base;
  const listsSubtype = [oneOf, anyOf].flat().some((branch) => targetOf(branch) === subtype);
  return listsSubtype ? rest : member;
}

/**
 * The compiler treats a required name that resembles a declared one as a typo. Here it is intended, so it is declared.
 */
function declareRequired(schema: JsonObject): void {
  const required = (schema.required ?? []) as string[];
  const declared = Object.keys(schema.properties ?? {});
  const near = required.filter((name) => !declared.includes(name) && suggestField(name, declared));
  if (near.length > 0)
    schema.properties = { ...(schema.properties as JsonObject), ...Object.fromEntries(near.map((name) => [name, {}])) };
  if (required.length === 0) delete schema.required;
}

/**
 * An integer that is too large for a number arrives as a string of digits. Requests accept those too, so that an id can
 * be sent back.
 */
function allowDigits(schema: JsonObject): void {
  const types = [schema.type ?? []].flat();
  const isBounded = ['maximum', 'exclusiveMaximum', 'enum', 'const'].some((key) => key in schema);
  if (!/^u?int64$/.test(String(schema.format)) || !types.includes('integer') || types.includes('string') || isBounded)
    return;
  schema.type = [...types, 'string'];
  schema.pattern = '^-?[0-9]{16,20}$';
}

function orNull(schema: JsonObject): JsonObject {
  if (['$ref', 'allOf', 'anyOf', 'oneOf', 'const'].some((key) => key in schema))
    return { anyOf: [schema, { type: 'null' }] };
  const widened = (values: Json, more: Json): Json => [
    ...new Set([...(Array.isArray(values) ? values : [values]), more]),
  ];
  if (schema.type) schema.type = widened(schema.type, 'null');
  if (schema.enum) schema.enum = widened(schema.enum, null);
  return schema;
}

/**
 * A default is only mentioned in the description, because the server should apply it. Filled in here, it would
 * overwrite a field that an update meant to leave alone. Examples are dropped, since they often contain credentials.
 */
function annotationsOf(raw: JsonObject, name: string): JsonObject {
  const sensitive = raw.format === 'password' || raw['x-sensitive'] === true;
  const showsDefault =
    ['string', 'number', 'boolean'].includes(typeof raw.default) && !sensitive && !isCredentialName(name);
  const defaultText = showsDefault && `Default: ${JSON.stringify(raw.default)}.`;
  const description = [textOf(raw.description) ?? textOf(raw.title), defaultText].filter(Boolean).join('\n');
  return {
    ...(description && { description }),
    ...(raw.deprecated === true && { deprecated: true }),
    ...(sensitive && { 'x-sensitive': true }),
  };
}
