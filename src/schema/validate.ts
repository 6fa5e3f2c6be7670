import type { Json, JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { DefaultFiller } from './defaults.ts';
import { isComposite } from './exact-comparison.ts';
import { explainMismatch } from './explain.ts';
import { PatternLimitError, patternBudget } from './pattern/scanner.ts';
import { SchemaValidator } from './validator.ts';

export type SchemaResult = { ok: true; value: Json } | { ok: false; problem: string };

const DEPTH_LIMIT = 256;

interface Compiled {
  checker: SchemaValidator;
  /** Absent when the schema has none. */
  defaults?: DefaultFiller;
}

const compiled = new WeakMap<JsonObject, Compiled>();
const TRIVIAL: Compiled = { checker: new SchemaValidator(true) };

function compiledOf(root: Schema): Compiled {
  if (typeof root === 'boolean') return TRIVIAL;
  let known = compiled.get(root);
  if (!known) {
    const checker = new SchemaValidator(root);
    known = { checker, defaults: JSON.stringify(root).includes('"default":') ? new DefaultFiller(checker) : undefined };
    compiled.set(root, known);
  }
  return known;
}

/**
 * Checks a value against a schema that the compiler has lowered, or against one `part` of it, and gives it back with
 * the defaults filled in. Never changes the value passed.
 */
export function validateWithDefaults(root: Schema, value: Json, part: Schema = root): SchemaResult {
  const { checker, defaults } = compiledOf(root);
  if (isComposite(value) && isDeeper(value, DEPTH_LIMIT))
    return { ok: false, problem: `expected a value at most ${DEPTH_LIMIT} levels deep, found a deeper one` };
  patternBudget.renew();
  try {
    const filled = defaults ? defaults.fill([part], value) : value;
    if (checker.fits(part, filled)) return { ok: true, value: filled };
    return { ok: false, problem: explainMismatch(checker, part, filled) };
  } catch (error) {
    if (error instanceof PatternLimitError) return { ok: false, problem: error.message };
    if (error instanceof RangeError) return { ok: false, problem: 'the value is too deep or too long to check' };
    throw error;
  } finally {
    checker.forget();
  }
}

/** What `conform` fills in for a missing field whose schema is `field`, a part of `root`. */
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
