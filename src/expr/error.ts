/** Why an expression has no value. Its message never holds a value, since values may be secret. */
export class ExpressionError extends Error {
  readonly code: 'expression' | 'limit';
  /** The innermost expression that failed, once it is known. */
  readonly expression: string | undefined;

  constructor(reason: string, code: 'expression' | 'limit' = 'expression', expression?: string) {
    super(expression === undefined ? reason : `Cannot compute \`${expression}\`: ${reason}.`);
    this.code = code;
    this.expression = expression;
  }
}

export function wrongTypeError(expected: string, found: unknown): ExpressionError {
  return new ExpressionError(`expected ${expected}, found ${describe(found)}`);
}

function describe(value: unknown): string {
  if (value === undefined) return 'an absent value';
  if (value === null) return 'null';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'an object';
  return `a ${typeof value}`;
}
