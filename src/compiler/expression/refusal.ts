export type SourceSpan = [start: number, end: number];

/** Stops the parsing of one string at its first mistake, since what follows a syntax error means little. */
export class ExpressionSyntaxError extends Error {
  readonly span: SourceSpan;
  readonly advice: { hint?: string; replacement?: string };

  constructor(span: SourceSpan, message: string, hint?: string, replacement?: string) {
    super(message);
    this.span = span;
    this.advice = { ...(hint && { hint }), ...(replacement && { replacement }) };
  }
}
