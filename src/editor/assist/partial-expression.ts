// Extracts the partly typed expression around the cursor, and finishes it so that the compiler can check it.
import { Origins, parseValue } from '../../compiler/index.ts';
import type { Json, JsonObject } from '../../expr/value.ts';
import { CURSOR_MARKER, type CursorScalar } from './cursor-scalar.ts';
import type { EditorRequest, FileView, Path } from './file-view.ts';
import { isCondition, positionInFormat } from './format-position.ts';

const OPENING = '${{';

/** The expression around the cursor. */
export interface PartialExpression {
  before: string;
  after: string;
  /** Returns the file's text with `value` in place of the whole string that contains the expression. */
  rewrite(value: string): string;
  isInSingleQuotes?: boolean;
}

/** The expression at the cursor in a YAML value, or undefined if the cursor is not in an expression. */
export function expressionInValue(
  view: FileView,
  { path, node, before, after, isKey }: CursorScalar,
): PartialExpression | undefined {
  const start = isCondition(positionInFormat(view, path)) && !before.includes(OPENING) ? 0 : expressionStart(before);
  if (isKey || start === undefined) return undefined;
  const rewrite = (value: string): string => JSON.stringify(withValueAt(view, [], path, value));
  return { before: before.slice(start), after, rewrite, isInSingleQuotes: node.type === 'QUOTE_SINGLE' };
}

/**
 * Sets the value at a path. The compiler skips a mapping that lacks a required key, so the mappings on the path get a
 * placeholder for each missing one.
 */
function withValueAt(view: FileView, path: Path, [key, ...rest]: Path, value: string): Json {
  if (key === undefined) return value;
  const [container, inner] = [view.valueAt(path), withValueAt(view, [...path, key], rest, value)];
  if (Array.isArray(container)) return container.with(Number(key), inner);
  const { required = [], properties = {} } = positionInFormat(view, path).format;
  const placeholders = required.map((name) => {
    const { enum: listed, type } = properties[name] ?? {};
    return [name, listed?.[0] ?? (type === 'integer' ? 1 : `${CURSOR_MARKER}${path.length}`)];
  });
  return { ...Object.fromEntries(placeholders), ...(container as JsonObject), [key]: inner };
}

/** The expression at the cursor in a text file, such as a prompt. */
export function expressionInText({ text, cursor }: EditorRequest): PartialExpression | undefined {
  const lines = text.split('\n');
  const before = [...lines.slice(0, cursor.line - 1), lines[cursor.line - 1]?.slice(0, cursor.column - 1)].join('\n');
  const start = expressionStart(before);
  return start === undefined
    ? undefined
    : { before: before.slice(start), after: text.slice(before.length), rewrite: (value) => value };
}

function expressionStart(before: string): number | undefined {
  const opening = before.lastIndexOf(OPENING);
  const isOpen = opening >= 0 && before[opening - 1] !== '$' && !before.includes('}}', opening);
  return isOpen ? opening + OPENING.length : undefined;
}

/**
 * Builds a complete `${{ }}`. The text after the cursor is kept if it parses, since a later argument may determine a
 * type.
 */
export function finishExpression(head: string, tail: string): string {
  const whole = `${OPENING} ${head}${tail.split('}}', 1)[0]} }}`;
  const origins = new Origins();
  const parsed = parseValue(whole, { file: '', path: [] }, { origins, report: () => {} });
  return origins.isBroken(parsed) ? `${OPENING} ${head}${closingOf(head)} }}` : whole;
}

const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '{': '}', '${': '}', '?': ' : null' };
const TOKEN = /\\.|\$\{|\?\?|\?\.(?!\d)|[\s\S]/g;
const isQuote = (text: string | undefined): boolean => text === "'" || text === '"' || text === '`';

/** The text that completes the start of an expression, by closing its open quotes, brackets and conditionals. */
function closingOf(start: string): string {
  const open: string[] = [];
  for (const [token] of start.matchAll(TOKEN)) {
    const last = open.at(-1);
    if (token === last || (token === ':' && last === CLOSERS['?'])) open.pop();
    else if (isQuote(last) && !(last === '`' && token === '${')) continue;
    else if (isQuote(token)) open.push(token);
    else if (CLOSERS[token]) open.push(CLOSERS[token]);
  }
  return open.reverse().join('');
}
