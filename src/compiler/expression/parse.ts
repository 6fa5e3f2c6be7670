// Finds the `${{ }}` expressions in YAML values and parses them.
import { type Expression, Parser } from 'acorn';
import type { Expr, ObjectEntry } from '../../expr/tree.ts';
import { isObject, type Json } from '../../expr/value.ts';
import { childPlace, keyPlace, type Place, type Reporter } from '../diagnostics/diagnostic.ts';
import type { Origins } from '../origins.ts';
import { AstConverter, type RecordSpan, templateOrLiteral } from './convert.ts';
import { ExpressionSyntaxError, rejectMistypedExpression, unexpectedToken } from './syntax-errors.ts';

export interface ParseContext {
  origins: Origins;
  report: Reporter;
}

const OPENING = '${{';

/**
 * Parses any YAML value, with `${{ }}` allowed in its strings and keys. A string with a syntax error is reported and
 * becomes a placeholder.
 */
export function parseValue(value: Json, place: Place, context: ParseContext): Expr {
  const { origins } = context;
  if (Array.isArray(value)) {
    const items = value.map((item, index) => parseValue(item, childPlace(place, index), context));
    return origins.set({ t: 'list', items }, place);
  }
  if (isObject(value)) {
    const entries = Object.entries(value).map(([key, inner]) =>
      parseEntry(key, inner, childPlace(place, key), context),
    );
    return origins.set({ t: 'object', entries }, place);
  }
  if (typeof value !== 'string' || !value.includes('{')) return origins.set({ t: 'literal', value }, place);
  return reportSyntaxErrors(place, context, () => parseText(value, place, origins));
}

/** Parses a condition, which may be written with or without `${{ }}`. */
export function parseCondition(value: Json, place: Place, context: ParseContext): Expr {
  if (typeof value !== 'string') return parseValue(value, place, context);
  return reportSyntaxErrors(place, context, () => {
    const opening = value.indexOf(OPENING);
    if (opening < 0) return readAt(value, 0, '', place, context.origins).expr;
    if (value.slice(0, opening).trim() === '') {
      const { expr, end } = readAt(value, opening + OPENING.length, '}}', place, context.origins);
      if (value.slice(end).trim() === '') return expr;
    }
    const message = 'A condition is one expression, but this is text with `${{ }}` inside.';
    throw new ExpressionSyntaxError(
      [0, value.trimEnd().length],
      message,
      'Leave the braces out, or put one pair around it all.',
    );
  });
}

function parseEntry(name: string, value: Json, place: Place, context: ParseContext): ObjectEntry {
  const at = keyPlace(place);
  const parsed = name.includes(OPENING) ? parseValue(name, at, context) : undefined;
  const plain = parsed?.t === 'literal' && typeof parsed.value === 'string' ? parsed.value : undefined;
  return context.origins.set({ key: plain ?? parsed ?? name, value: parseValue(value, place, context) }, at);
}

function parseText(text: string, place: Place, origins: Origins): Expr {
  const parts: (string | Expr)[] = [];
  let plain = '';
  for (let from = 0; ; ) {
    const opening = text.indexOf(OPENING, from);
    const before = text.slice(from, opening < 0 ? undefined : opening);
    rejectMistypedExpression(before, from);
    if (opening < 0) return origins.set(templateOrLiteral([...parts, plain + before]), place);
    from = opening + OPENING.length;
    if (before.endsWith('$')) {
      plain += `${before}{{`;
      continue;
    }
    const { expr, end } = readAt(text, from, '}}', place, origins);
    // A string that is one expression keeps that expression's type, even if a block scalar adds a line break after it.
    if (opening === 0 && /^\n*$/.test(text.slice(end))) return expr;
    parts.push(plain + before, expr);
    [plain, from] = ['', end];
  }
}

/** Parses the expression at `start`. All spans, including those of errors, count from the start of the whole string. */
function readAt(
  text: string,
  start: number,
  closing: '}}' | '',
  place: Place,
  origins: Origins,
): { expr: Expr; end: number } {
  const { file, path, key } = place;
  const locate: RecordSpan = (node, [from, to]) =>
    origins.set(node, { file, path, key, span: [start + from, start + to] });
  try {
    const { expr, end } = readExpression(text.slice(start), closing, locate);
    return { expr, end: start + end };
  } catch (error) {
    if (!(error instanceof ExpressionSyntaxError)) throw error;
    const { span, message, suggestion } = error;
    throw new ExpressionSyntaxError(
      [start + span[0], start + span[1]],
      message,
      suggestion.hint,
      suggestion.replacement,
    );
  }
}

function reportSyntaxErrors(place: Place, { origins, report }: ParseContext, parse: () => Expr): Expr {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof ExpressionSyntaxError)) throw error;
    report({
      code: 'invalid-expression',
      at: { ...place, span: error.span },
      message: error.message,
      ...error.suggestion,
    });
    return origins.markBroken(origins.set({ t: 'literal', value: null }, place));
  }
}

const MAX_LENGTH = 10_000;
const MAX_CACHED = 1_000;

/**
 * Caches syntax trees. Catalogs repeat their expressions, thousands of times with aliases, and setting up acorn costs
 * more than the parsing does.
 */
const recent = new Map<string, Expression>();

/**
 * Parses the expression at the start of `text`. It must be followed by `closing`, or by nothing if `closing` is empty.
 * The parser finds the end itself, so that `}}` in a string or a nested object is not mistaken for it.
 */
export function readExpression(text: string, closing: '}}' | '', locate: RecordSpan): { expr: Expr; end: number } {
  // The extra 100 characters leave room for the closing braces and the space around the expression.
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

/** Takes `case` for an ordinary name, as scores read it. In JavaScript it is a keyword, though of no expression. */
class ExpressionParser extends Parser {
  declare keywords: Pick<RegExp, 'test'>;

  constructor(...args: [options: Parser['options'], input: string, start: number]) {
    super(...args);
    const { keywords } = this;
    this.keywords = { test: (word) => word !== 'case' && keywords.test(word) };
  }
}

function parseCached(source: string): Expression {
  const known = recent.get(source);
  if (known) return known;
  const node = ExpressionParser.parseExpressionAt(source, 0, {
    ecmaVersion: 2023,
    preserveParens: true,
    onComment: rejectComment,
  });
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
