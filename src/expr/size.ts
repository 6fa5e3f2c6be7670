import { EvaluationBudget } from './budget.ts';
import { ExpressionError } from './error.ts';
import type { Value } from './value.ts';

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
