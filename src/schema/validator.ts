// Compiles JSON Schemas with Ajv and tests values against them. `validate.ts` adds defaults and error messages.
import type { ErrorObject, ValidateFunction } from 'ajv';
import type { Json, JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { type Ajv, createAjv } from './ajv.ts';
import { FORMATS } from './formats.ts';
import { ASSERTIONS, listedSchemas, mapSubschemas, namedSchemas } from './keywords.ts';
import { resolveRef } from './pointer.ts';

let ajv: Ajv | undefined;
const byText = new Map<string, ValidateFunction>();
const byObject = new WeakMap<object, ValidateFunction>();

/**
 * Compiles a schema, or returns the cached function. The function resolves each `$ref` through the `SchemaValidator`
 * that calls it, so equal subschemas of different root schemas can share it.
 */
function compiledValidator(schema: Schema): ValidateFunction {
  const cached = typeof schema === 'object' && byObject.get(schema);
  if (cached) return cached;
  const prepared = prepareForAjv(schema);
  const text = JSON.stringify(prepared);
  ajv ??= createAjv();
  const validate = byText.get(text) ?? ajv.compile(prepared);
  byText.set(text, validate);
  if (typeof schema === 'object') byObject.set(schema, validate);
  return validate;
}

/** Tests values against the subschemas of one root schema, compiling each subschema on first use. */
export class SchemaValidator {
  readonly #root: Schema;
  readonly #targets = new Map<string, Schema>();
  /** Caches results by `$ref` and value. Without it, nested unions of references take exponential time. */
  #refResults: Map<string, Map<Json, boolean>> | undefined;

  constructor(root: Schema) {
    this.#root = root;
  }

  fits(schema: Schema, value: Json): boolean {
    return typeof schema === 'boolean' ? schema : (compiledValidator(schema).call(this, value) as boolean);
  }

  /** Returns the error of the outermost keyword that fails, or undefined if the value fits. */
  errorOf(schema: Schema, value: Json): ErrorObject | undefined {
    const validate = compiledValidator(schema);
    if (validate.call(this, value)) return undefined;
    const errors = validate.errors;
    validate.errors = null;
    return errors?.at(-1);
  }

  fitsRef(ref: string, value: Json): boolean {
    this.#refResults ??= new Map();
    const results = this.#refResults.get(ref) ?? new Map<Json, boolean>();
    this.#refResults.set(ref, results);
    const result = results.get(value) ?? this.fits(this.target(ref), value);
    results.set(value, result);
    return result;
  }

  /** Returns the subschema that a `$ref` points to. */
  target(ref: string): Schema {
    const target = this.#targets.get(ref) ?? resolveRef(this.#root, ref);
    this.#targets.set(ref, target);
    return target;
  }

  /** Must be called after each validation, because the caller may change the value before the next one. */
  clearCache(): void {
    this.#refResults = undefined;
  }
}

/**
 * Rewrites a schema into an equivalent one that Ajv validates correctly. Only the keywords that decide validity are
 * kept. Ajv therefore never acts on `$async`, `$id` or `nullable`, and schemas that differ only in their descriptions
 * share one compiled function.
 */
function prepareForAjv(schema: Schema): Schema {
  if (typeof schema === 'boolean') return schema;
  const kept: JsonObject = {};
  for (const [keyword, value] of Object.entries(schema)) {
    const form = ASSERTIONS.get(keyword);
    if (form) kept[keyword] = mapSubschemas(form, value, prepareForAjv);
  }
  // Ajv skips the keywords after a `prefixItems` that is longer than the list.
  if (kept.prefixItems && kept.uniqueItems) alsoRequire(kept, { uniqueItems: take(kept, 'uniqueItems') });
  if (kept.prefixItems && kept.contains !== undefined) {
    const present = ['contains', 'minContains', 'maxContains'].filter((keyword) => keyword in kept);
    alsoRequire(kept, Object.fromEntries(present.map((keyword) => [keyword, take(kept, keyword)])));
  }
  if (!Object.hasOwn(FORMATS, kept.format as string)) delete kept.format;
  rewriteProtoKey(kept);
  // Ajv skips `__proto__` in `dependentSchemas` too, so each entry is rewritten as an `if`.
  for (const [name, inner] of namedSchemas(kept.dependentSchemas))
    alsoRequire(kept, { if: { not: { type: 'object', required: [name] } }, else: inner });
  delete kept.dependentSchemas;
  return kept;
}

/** Ajv skips a property named `__proto__`, so this replaces the property with a pattern that matches it. */
function rewriteProtoKey(schema: JsonObject): void {
  for (const [keyword, pattern] of [
    ['patternProperties', '(?:__proto__)'],
    ['properties', '^(?:__proto__)$'],
  ] as const) {
    const named = schema[keyword] as JsonObject | undefined;
    if (!named || !Object.hasOwn(named, '__proto__')) continue;
    const patterns = (schema.patternProperties ?? {}) as JsonObject;
    patterns[pattern] = { allOf: [take(named, '__proto__'), patterns[pattern] ?? true] };
    schema.patternProperties = patterns;
  }
}

function take(object: JsonObject, key: string): Json {
  const value = object[key] as Json;
  delete object[key];
  return value;
}

function alsoRequire(schema: JsonObject, inner: Schema): void {
  schema.allOf = [...listedSchemas(schema.allOf), inner];
}
