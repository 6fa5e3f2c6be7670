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

/** A validator looks up each `$ref` in the checker that calls it, so equal schemas of different roots can share it. */
function compiledValidator(schema: Schema): ValidateFunction {
  const known = typeof schema === 'object' && byObject.get(schema);
  if (known) return known;
  const prepared = prepareForAjv(schema);
  const text = JSON.stringify(prepared);
  ajv ??= createAjv();
  const validate = byText.get(text) ?? ajv.compile(prepared);
  byText.set(text, validate);
  if (typeof schema === 'object') byObject.set(schema, validate);
  return validate;
}

/** Judges values against the parts of one schema, compiling each part when it is first needed. */
export class SchemaValidator {
  readonly #root: Schema;
  readonly #targets = new Map<string, Schema>();
  /** Without these, unions of references take time exponential in their depth. */
  #verdicts: Map<string, Map<Json, boolean>> | undefined;

  constructor(root: Schema) {
    this.#root = root;
  }

  fits(schema: Schema, value: Json): boolean {
    return typeof schema === 'boolean' ? schema : (compiledValidator(schema).call(this, value) as boolean);
  }

  /** The error of the outermost keyword that fails. */
  errorOf(schema: Schema, value: Json): ErrorObject | undefined {
    const validate = compiledValidator(schema);
    if (validate.call(this, value)) return undefined;
    const errors = validate.errors;
    validate.errors = null;
    return errors?.at(-1);
  }

  fitsRef(ref: string, value: Json): boolean {
    this.#verdicts ??= new Map();
    const verdicts = this.#verdicts.get(ref) ?? new Map<Json, boolean>();
    this.#verdicts.set(ref, verdicts);
    const verdict = verdicts.get(value) ?? this.fits(this.target(ref), value);
    verdicts.set(value, verdict);
    return verdict;
  }

  target(ref: string): Schema {
    const target = this.#targets.get(ref) ?? resolveRef(this.#root, ref);
    this.#targets.set(ref, target);
    return target;
  }

  /** Ends a check. The caller may change the value before the next. */
  forget(): void {
    this.#verdicts = undefined;
  }
}

/**
 * The same schema in a form that Ajv judges rightly. All else is left out, so that `$async`, `$id` and `nullable`
 * mean nothing to it, and schemas that differ only in their descriptions share one validator.
 */
export function prepareForAjv(schema: Schema): Schema {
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
  // `dependentSchemas` has the same blind spot, and is a condition like any other.
  for (const [name, inner] of namedSchemas(kept.dependentSchemas))
    alsoRequire(kept, { if: { not: { type: 'object', required: [name] } }, else: inner });
  delete kept.dependentSchemas;
  return kept;
}

/** Ajv passes over the key `__proto__`, so a pattern stands in for it. */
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
