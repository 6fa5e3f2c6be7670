import { ExpressionError } from './error.ts';
import { MAX_DEPTH } from './json.ts';
import { type RoundingTest, roundingOf } from './number.ts';
import type { Value } from './value.ts';

/** A unit of work is one operation, one item of a list or eight characters. */
export const WORK_LIMIT = 10_000_000;
export const SIZE_LIMIT = 16 * 2 ** 20;
/** What making or visiting a field costs: far more time and memory than an item of a list. */
export const FIELD_WORK = 4;
const CHARACTERS_PER_UNIT = 8;

/** What one evaluation may still do. Whatever can grow is paid for before it is made. */
export class EvaluationBudget {
  /** Tells the numbers that `JSON.parse` refuses. */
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
   * The work done and the values measured. A run pauses by it, and its journal records each pause, so what an operation
   * costs may change only with the journal's format.
   */
  get effort(): number {
    return this.#spent + this.#measured;
  }

  spend(units: number): void {
    this.#spent += units;
    if (this.#spent > this.#workLimit) throw new ExpressionError('it takes more work than an expression may', 'limit');
  }

  readText(length: number): void {
    this.spend(length / CHARACTERS_PER_UNIT);
  }

  makeText(length: number): void {
    this.#checkSize(length);
    this.readText(length);
  }

  /**
   * The least length of a value's JSON text, with `indent` spaces a level. It gives up at the size limit, because a
   * value that holds the same part many times is cheap to make and may be endless to write out.
   */
  measure(value: Value, indent = 0, depth = 0, before = 0): number {
    this.#measured++;
    let size = before + 1 + indent * depth;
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

// A value that holds the same part many times may be endless as text. Neither function looks further than it must.

/** Why the value cannot be written out in about so many bytes, if it cannot. */
export function sizeProblem(value: Value, bytes: number): string | undefined {
  return sizeProblemWithin(value, new EvaluationBudget(0, bytes));
}

export function sizeProblemWithin(value: Value, budget: EvaluationBudget): string | undefined {
  try {
    budget.measure(value);
    return undefined;
  } catch (error) {
    if (error instanceof ExpressionError) return error.message;
    throw error;
  }
}

/** The first characters of the value's JSON text. */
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
