import type { Expr, ObjectEntry } from '../../expr/tree.ts';
import { isObject, type Json } from '../../expr/value.ts';
import { childPlace, keyPlace, type Place, type Reporter } from '../diagnostics/finding.ts';
import type { Origins } from '../origins.ts';
import { type RecordSpan, templateOrLiteral } from './convert.ts';
import { ExpressionSyntaxError } from './refusal.ts';
import { readExpression } from './syntax.ts';
import { rejectMistypedExpression } from './syntax-errors.ts';

export interface ParseContext {
  origins: Origins;
  report: Reporter;
}

const OPENING = '${{';

/** Any YAML value, with `${{ }}` in its strings and keys. A string with a mistake becomes a broken stand-in. */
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

/** A condition, with or without its braces. */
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
    // The line break that ends a block scalar does not make a lone expression text.
    if (opening === 0 && /^\n*$/.test(text.slice(end))) return expr;
    parts.push(plain + before, expr);
    [plain, from] = ['', end];
  }
}

/** Reads the expression at `start`, with every position counted from the start of the whole string. */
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
    const { span, message, advice } = error;
    throw new ExpressionSyntaxError([start + span[0], start + span[1]], message, advice.hint, advice.replacement);
  }
}

function reportSyntaxErrors(place: Place, { origins, report }: ParseContext, parse: () => Expr): Expr {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof ExpressionSyntaxError)) throw error;
    report({ code: 'invalid-expression', at: { ...place, span: error.span }, message: error.message, ...error.advice });
    return origins.markBroken(origins.set({ t: 'literal', value: null }, place));
  }
}
