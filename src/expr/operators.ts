// The unary and binary operators of expressions. Unlike JavaScript's, they never convert a value to another type.
import { checkDepth, type EvaluationBudget, FIELD_WORK } from './budget.ts';
import { wrongTypeError } from './error.ts';
import { exactNumber } from './number.ts';
import type { BinaryOperator, UnaryOperator } from './tree.ts';
import { byCodeUnit, isObject, readField, type Value } from './value.ts';

export function asBoolean(value: Value): boolean {
  if (typeof value !== 'boolean') throw wrongTypeError('a boolean', value);
  return value;
}

export function asNumber(value: Value): number {
  if (typeof value !== 'number') throw wrongTypeError('a number', value);
  return value;
}

export function asString(value: Value): string {
  if (typeof value !== 'string') throw wrongTypeError('a string', value);
  return value;
}

export function applyUnary(op: UnaryOperator, value: Value): Value {
  if (op === 'typeof') return typeof value;
  return op === '!' ? !asBoolean(value) : exactNumber(-asNumber(value));
}

export function applyBinary(op: BinaryOperator, left: Value, right: Value, budget: EvaluationBudget): Value {
  switch (op) {
    case '==':
      return equal(left, right, budget);
    case '!=':
      return !equal(left, right, budget);
    case '<':
      return compare(left, right, budget) < 0;
    case '<=':
      return compare(left, right, budget) <= 0;
    case '>':
      return compare(left, right, budget) > 0;
    case '>=':
      return compare(left, right, budget) >= 0;
    case 'in':
      if (!isObject(right)) throw wrongTypeError('an object', right);
      return readField(right, asString(left)) !== undefined;
    case '+':
      if (typeof left !== 'string') return exactNumber(asNumber(left) + asNumber(right));
      budget.chargeForNewText(left.length + asString(right).length);
      return left + right;
    case '-':
      return exactNumber(asNumber(left) - asNumber(right));
    case '*':
      return exactNumber(asNumber(left) * asNumber(right));
    case '/':
      return exactNumber(asNumber(left) / asNumber(right));
    case '%':
      return exactNumber(asNumber(left) % asNumber(right));
    case '**':
      return exactNumber(asNumber(left) ** asNumber(right));
  }
}

/** Orders two numbers, or two strings by code unit. */
export function compare(left: Value, right: Value, budget: EvaluationBudget): number {
  if (typeof left !== 'string') return asNumber(left) - asNumber(right);
  const other = asString(right);
  budget.chargeForReading(Math.min(left.length, other.length));
  return byCodeUnit(left, other);
}

/** Compares two values by content. An absent value equals null, and the order of keys does not matter. */
export function equal(left: Value, right: Value, budget: EvaluationBudget, depth = 0): boolean {
  budget.spend(1);
  if (typeof left === 'string' && typeof right === 'string' && left.length === right.length) {
    budget.chargeForReading(left.length);
  }
  if ((left ?? null) === (right ?? null)) return true;
  checkDepth(depth);
  if (Array.isArray(left)) {
    if (!Array.isArray(right) || left.length !== right.length) return false;
    return left.every((item, at) => equal(item, right[at], budget, depth + 1));
  }
  if (!isObject(left) || !isObject(right)) return false;
  const keys = Object.keys(left);
  const rightKeyCount = Object.keys(right).length;
  budget.spend((keys.length + rightKeyCount) * FIELD_WORK);
  if (keys.length !== rightKeyCount) return false;
  return keys.every((key) => Object.hasOwn(right, key) && equal(left[key], right[key], budget, depth + 1));
}
