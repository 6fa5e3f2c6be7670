// The errors that evaluating an expression can throw.
/** Thrown when an expression cannot be evaluated. Its message never quotes a value, since values may be secret. */
export class ExpressionError extends Error {
  readonly code: 'expression' | 'limit';
  /** The source text of the innermost expression that failed, once the evaluator has added it. */
  readonly expression: string | undefined;

  constructor(reason: string, code: 'expression' | 'limit' = 'expression', expression?: string) {
    super(expression === undefined ? reason : `Cannot compute \`${expression}\`: ${reason}.`);
    this.code = code;
    this.expression = expression;
  }
}

/** Makes an error such as "expected a string, found a number". */
export function wrongTypeError(expected: string, found: unknown): ExpressionError {
  return new ExpressionError(`expected ${expected}, found ${describe(found)}`);
}

function describe(value: unknown): string {
  if (value === undefined) return 'an absent value';
  if (value === null) return 'null';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'an object';
  return `a ${typeof value}`;
}
