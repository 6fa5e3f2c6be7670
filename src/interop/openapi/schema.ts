// An OpenAPI schema, of either version, as JSON Schema that passes the gate.
import { checkKeywordValue, SchemaNode, suggestField } from '../../compiler/index.ts';
import { isObject, type Json, type JsonObject, type Value } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { ASSERTIONS, type KeywordForm, mapSubschemas } from '../../schema/keywords.ts';
import { Inexpressible, namesCredential } from '../omission.ts';
import { type Document, textOf } from './document.ts';
import { hiddenFields, partsOf, type Side } from './sides.ts';

/** A catalog file may be 100 levels deep, and a schema in a schema takes two. */
const MAX_DEPTH = 45;

export interface Conversion {
  document: Document;
  side: Side;
  /** The `$ref` to write for one of the document's. */
  refer(ref: string): string;
  omit(reason: string): void;
}

/** `name` is that of the field or parameter, and `hidden` the fields that the schema around it leaves out. */
export function convertSchema(raw: Value, job: Conversion, name = '', depth = 0, hidden: string[] = []): Schema {
  if (!isObject(raw)) return typeof raw === 'boolean' ? raw : {};
  if (depth > MAX_DEPTH) throw new Inexpressible(`a schema is nested more than ${MAX_DEPTH} levels deep`);
  const left = [...hidden, ...hiddenFields(job.document, partsOf(job.document, raw), job.side)];
  const schema: JsonObject = {};
  for (const [key, value] of Object.entries(modernised(raw))) {
    const form = ASSERTIONS.get(key);
    if (!form || !isSound(key, form, value, job)) continue;
    if (key === '$ref') schema.$ref = job.refer(value as string);
    else if (key === 'required') schema.required = (value as string[]).filter((field) => !left.includes(field));
    else if (key === 'properties') {
      const fields = Object.entries(value as JsonObject).filter(([field]) => !left.includes(field));
      schema.properties = Object.fromEntries(
        fields.map(([field, one]) => [field, convertSchema(one, job, field, depth + 1)]),
      );
    } else {
      const inPlace = form === 'schemas' && key !== 'prefixItems';
      schema[key] = mapSubschemas(form, value, (inner) =>
        convertSchema(key === 'allOf' ? asBaseOf(raw, inner, job) : inner, job, name, depth + 1, inPlace ? left : []),
      );
    }
  }
  declareRequired(schema);
  allowDigits(schema);
  return { ...annotationsOf(raw, name), ...(raw.nullable === true ? orNull(schema) : schema) };
}

/** The keywords that 3.0 has its own way, and the slips that documents commonly make. */
function modernised(raw: JsonObject): JsonObject {
  const schema = { ...raw };
  for (const [flag, bound] of Object.entries({ exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' })) {
    if (typeof raw[flag] !== 'boolean') continue;
    delete schema[flag];
    if (!raw[flag] || raw[bound] === undefined) continue;
    schema[flag] = raw[bound];
    delete schema[bound];
  }
  // The discriminator tells the branches apart, though a value may well fit several.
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

function isSound(key: string, form: KeywordForm, value: Json, { omit }: Conversion): boolean {
  const inexact = (one: Json): boolean => typeof one === 'number' && Math.abs(one) > Number.MAX_SAFE_INTEGER;
  // No value can pass such a bound, so nothing is lost.
  if (inexact(value) && key !== 'const') return false;
  let mistake = [value].flat().some(inexact) ? 'It has a number that is too large to hold exactly.' : undefined;
  checkKeywordValue(key, form, new SchemaNode(value, { file: '', path: [] }), ({ message }) => {
    mistake ??= message;
  });
  if (form === 'schema' && Array.isArray(value)) mistake ??= 'It must be one schema, but is a list.';
  if (mistake) omit(`the keyword ${key}: ${mistake.replace(/\.$/, '')}`);
  return !mistake;
}

/** A base that lists its heirs, which each include it, would be checked without end. An heir takes it less the list. */
function asBaseOf(heir: JsonObject, member: Schema, { document }: Conversion): Schema {
  const targetOf = (one: Value): Value =>
    isObject(one) && typeof one.$ref === 'string' ? document.target(one.$ref) : one;
  const base = targetOf(member);
  if (!isObject(base)) return member;
  const { oneOf, anyOf, ...rest } = base;
  const listsHeir = [oneOf, anyOf].flat().some((branch) => targetOf(branch) === heir);
  return listsHeir ? rest : member;
}

/** The gate takes a required name that is near a declared one for a slip. Here it is meant. */
function declareRequired(schema: JsonObject): void {
  const required = (schema.required ?? []) as string[];
  const declared = Object.keys(schema.properties ?? {});
  const near = required.filter((name) => !declared.includes(name) && suggestField(name, declared));
  if (near.length > 0)
    schema.properties = { ...(schema.properties as JsonObject), ...Object.fromEntries(near.map((name) => [name, {}])) };
  if (required.length === 0) delete schema.required;
}

/** An integer too large to hold arrives as its digits. Requests take those too, so that an id can be sent back. */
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
 * A default is the server's to apply: filled in here, it would overwrite a field that an update meant to leave alone.
 * Examples are left behind, since they are where credentials turn up.
 */
function annotationsOf(raw: JsonObject, name: string): JsonObject {
  const sensitive = raw.format === 'password' || raw['x-sensitive'] === true;
  const told = ['string', 'number', 'boolean'].includes(typeof raw.default) && !sensitive && !namesCredential(name);
  const fallback = told && `Default: ${JSON.stringify(raw.default)}.`;
  const description = [textOf(raw.description) ?? textOf(raw.title), fallback].filter(Boolean).join('\n');
  return {
    ...(description && { description }),
    ...(raw.deprecated === true && { deprecated: true }),
    ...(sensitive && { 'x-sensitive': true }),
  };
}
