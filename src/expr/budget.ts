// Limits the work that evaluating an expression may do, and the size of the values that it may make.
import { ExpressionError } from './error.ts';
import { MAX_DEPTH } from './json.ts';
import { type RoundingTest, roundingOf } from './number.ts';
import type { Value } from './value.ts';

/** The units of work that one evaluation may do. A unit is one operation, one list item or eight characters. */
export const WORK_LIMIT = 10_000_000;
export const SIZE_LIMIT = 16 * 2 ** 20;
/** The cost of making or visiting a field, which takes far more time and memory than a list item. */
export const FIELD_WORK = 4;
const CHARACTERS_PER_UNIT = 8;

/** Counts the work of one evaluation. An operation whose result can be large is charged before it is done. */
export class EvaluationBudget {
  /** Decides which numbers `JSON.parse` rejects because they cannot be held exactly. */
  readonly rounding: RoundingTest;
  #spent = 0;
  #measured = 0;
  readonly #workLimit: number;
  readonly #sizeLimit: number;

  constructor(workLimit: number, sizeLimit: number, rounding: RoundingTest = roundingOf) {
    this.rounding = rounding;
    this.#workLimit = workLimit;
    this.#sizeLimit = sizeLimit;
  }

  /**
   * The work done plus the number of values measured. A run decides when to pause from this count, and its journal
   * records each pause. The cost of an operation may therefore change only together with the journal's format.
   */
  get effort(): number {
    return this.#spent + this.#measured;
  }

  spend(units: number): void {
    this.#spent += units;
    if (this.#spent > this.#workLimit) throw new ExpressionError('it takes more work than an expression may', 'limit');
  }

  /** Charges for reading this many characters. */
  chargeForReading(length: number): void {
    this.spend(length / CHARACTERS_PER_UNIT);
  }

  /** Charges for making a string of this length, and throws if it would be too large. */
  chargeForNewText(length: number): void {
    this.#checkSize(length);
    this.chargeForReading(length);
  }

  /**
   * Returns a lower bound on the length of a value's JSON text, with `indent` spaces per level. It throws as soon as
   * the size limit is passed, because a value that holds the same part many times is cheap to make but may be enormous
   * as text.
   */
  measure(value: Value, indent = 0, depth = 0, sizeSoFar = 0): number {
    this.#measured++;
    let size = sizeSoFar + 1 + indent * depth;
    if (typeof value === 'string') size += value.length;
    else if (typeof value === 'object' && value !== null) {
      checkDepth(depth);
      if (Array.isArray(value)) for (const item of value) size = this.measure(item, indent, depth + 1, size + 1);
      else
        for (const key of Object.keys(value)) size = this.measure(value[key], indent, depth + 1, size + key.length + 3);
    }
    this.#checkSize(size);
    return size;
  }

  #checkSize(size: number): void {
    if (size <= this.#sizeLimit) return;
    throw new ExpressionError(`the result is larger than the limit of ${this.#sizeLimit} bytes`, 'limit');
  }
}

export function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw new ExpressionError(`a value is nested more than ${MAX_DEPTH} levels deep`, 'limit');
}

/** Returns why the value cannot be written as JSON in about `bytes` bytes, or undefined if it can. */
export function sizeProblem(value: Value, bytes: number): string | undefined {
  return sizeProblemWithin(value, new EvaluationBudget(0, bytes));
}

/** Like `sizeProblem`, but it uses the budget's size limit and adds to the budget's effort. */
export function sizeProblemWithin(value: Value, budget: EvaluationBudget): string | undefined {
  try {
    budget.measure(value);
    return undefined;
  } catch (error) {
    if (error instanceof ExpressionError) return error.message;
    throw error;
  }
}

/** Returns the first characters of the value's JSON text, without visiting the rest of a possibly enormous value. */
export function startOfJson(root: Value, length: number): string {
  let text = '';
  const write = (value: Value): void => {
    if (typeof value !== 'object' || value === null) {
      text += JSON.stringify(typeof value === 'string' ? value.slice(0, length) : (value ?? null));
      return;
    }
    const isList = Array.isArray(value);
    let comma = '';
    text += isList ? '[' : '{';
    for (const [key, member] of isList ? value.entries() : Object.entries(value)) {
      if (text.length >= length) return;
      text += isList ? comma : `${comma}${JSON.stringify(key)}:`;
      comma = ',';
      write(member);
    }
    text += isList ? ']' : '}';
  };
  write(root);
  return text.slice(0, length);
}
