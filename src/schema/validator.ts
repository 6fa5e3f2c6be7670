import type { ErrorObject, ValidateFunction } from 'ajv';
import type { Json } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { type Ajv, createAjv } from './ajv.ts';
import { resolveRef } from './pointer.ts';
import { prepareForAjv } from './prepare.ts';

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
