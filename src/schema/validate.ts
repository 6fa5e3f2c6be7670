// Validates a value against a JSON Schema and fills in its defaults. This is the entry point of the folder.
import type { Json, JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { DefaultFiller } from './defaults.ts';
import { isComposite } from './exact-comparison.ts';
import { explainMismatch } from './explain.ts';
import { PatternLimitError, patternBudget } from './pattern/scanner.ts';
import { SchemaValidator } from './validator.ts';

/** The value with its defaults filled in, or a description of why it does not match. */
export type SchemaResult = { ok: true; value: Json } | { ok: false; problem: string };

const DEPTH_LIMIT = 256;

interface Compiled {
  validator: SchemaValidator;
  /** Undefined if the schema has no defaults. */
  defaults?: DefaultFiller;
}

const compiled = new WeakMap<JsonObject, Compiled>();
/** Serves both `true` and `false`, which have no parts to compile. */
const TRIVIAL: Compiled = { validator: new SchemaValidator(true) };

function compiledOf(root: Schema): Compiled {
  if (typeof root === 'boolean') return TRIVIAL;
  let entry = compiled.get(root);
  if (!entry) {
    const validator = new SchemaValidator(root);
    entry = {
      validator,
      defaults: JSON.stringify(root).includes('"default":') ? new DefaultFiller(validator) : undefined,
    };
    compiled.set(root, entry);
  }
  return entry;
}

/**
 * Validates a value against a schema from the plan, or against one `part` of it, and returns the value with the defaults
 * filled in. The value that is passed in is never changed.
 */
export function validateWithDefaults(root: Schema, value: Json, part: Schema = root): SchemaResult {
  const { validator, defaults } = compiledOf(root);
  if (isComposite(value) && isDeeper(value, DEPTH_LIMIT))
    return { ok: false, problem: `expected a value at most ${DEPTH_LIMIT} levels deep, found a deeper one` };
  patternBudget.renew();
  try {
    const filled = defaults ? defaults.fill([part], value) : value;
    if (validator.fits(part, filled)) return { ok: true, value: filled };
    return { ok: false, problem: explainMismatch(validator, part, filled) };
  } catch (error) {
    if (error instanceof PatternLimitError) return { ok: false, problem: error.message };
    if (error instanceof RangeError) return { ok: false, problem: 'the value is too deep or too long to check' };
    throw error;
  } finally {
    validator.clearCache();
  }
}

/** Returns the default that validation fills in for a missing field. `field` is its schema, a part of `root`. */
export function defaultOf(root: Schema, field: Schema): Json | undefined {
  patternBudget.renew();
  return compiledOf(root).defaults?.of(field);
}

function isDeeper(value: object, levels: number): boolean {
  if (levels === 0) return true;
  for (const member of Array.isArray(value) ? value : Object.values(value))
    if (isComposite(member) && isDeeper(member, levels - 1)) return true;
  return false;
}
