import { type Expression, parseExpressionAt } from 'acorn';
import type { Expr } from '../../expr/tree.ts';
import { AstConverter, type RecordSpan } from './convert.ts';
import { ExpressionSyntaxError } from './refusal.ts';
import { unexpectedToken } from './syntax-errors.ts';

const MAX_LENGTH = 10_000;
const MAX_CACHED = 1_000;

/** Catalogs repeat their expressions, aliases by the thousand, and setting the parser up costs more than parsing. */
const recent = new Map<string, Expression>();

/**
 * Parses the expression at the start of `text`, which must be followed by `closing`, or by nothing if that is empty.
 * The parser itself finds the end, so that `}}` in a string or a nested object is not taken for it.
 */
export function readExpression(text: string, closing: '}}' | '', locate: RecordSpan): { expr: Expr; end: number } {
  // The margin leaves room for the closing braces and the space around the expression.
  const source = text.slice(0, MAX_LENGTH + 100);
  if (/^\s*(?:\}\}|$)/.test(source)) throw new ExpressionSyntaxError([0, 0], 'The expression is empty.');
  const tooLong = (): ExpressionSyntaxError =>
    new ExpressionSyntaxError(
      [0, 1],
      'The expression is longer than 10,000 characters.',
      'Split it into `value` steps.',
    );
  let node: Expression;
  try {
    node = parseCached(source);
  } catch (error) {
    if (error instanceof ExpressionSyntaxError) throw error;
    const { message, pos = 0, raisedAt = 0 } = error as Error & { pos?: number; raisedAt?: number };
    throw raisedAt >= source.length && source.length < text.length ? tooLong() : fromAcornError(message, source, pos);
  }
  if (node.end - node.start > MAX_LENGTH) throw tooLong();
  const after = text.length - text.slice(node.end).trimStart().length;
  if (closing ? !text.startsWith(closing, after) : after < text.length) {
    if (!closing || (text[after] !== '}' && text.includes(closing, after))) throw unexpectedToken(text, after);
    throw new ExpressionSyntaxError(
      [node.start, node.end],
      'The expression is not closed with `}}`.',
      'A literal `${{` is `$${{`.',
    );
  }
  return { expr: new AstConverter(source, locate).convert(node), end: after + closing.length };
}

function parseCached(source: string): Expression {
  const known = recent.get(source);
  if (known) return known;
  const node = parseExpressionAt(source, 0, { ecmaVersion: 2023, preserveParens: true, onComment: rejectComment });
  if (recent.size >= MAX_CACHED) recent.clear();
  recent.set(source, node);
  return node;
}

function rejectComment(_block: boolean, _text: string, start: number): never {
  throw new ExpressionSyntaxError(
    [start, start + 2],
    'An expression cannot hold a comment.',
    'Use a YAML comment above it.',
  );
}

function fromAcornError(message: string, source: string, at: number): ExpressionSyntaxError {
  if (/^Unexpected (?:token|character)/.test(message)) return unexpectedToken(source, at);
  if (/stack/.test(message)) return new ExpressionSyntaxError([0, 1], 'The expression is nested too deeply.');
  if (message.startsWith('Assigning to rvalue')) {
    return new ExpressionSyntaxError([at, at + 1], 'An expression cannot assign.', 'To compare, write `==`.');
  }
  return new ExpressionSyntaxError([at, Math.min(at + 1, source.length)], `${message.replace(/ \(\d+:\d+\)$/, '')}.`);
}
