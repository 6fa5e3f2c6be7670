import { Origins, parseValue } from '../../compiler/index.ts';
import type { Json, JsonObject } from '../../expr/value.ts';
import { closingOf } from './closing.ts';
import { MARK, type Probe } from './probe.ts';
import { isCondition, slotAt } from './slot.ts';
import type { Path, Subject, View } from './view.ts';

const OPENING = '${{';

/** The expression around the cursor. */
export interface Typed {
  before: string;
  after: string;
  /** The file's text with this in place of all that holds the expression. */
  rewrite(value: string): string;
  isInSingleQuotes?: boolean;
}

/** Undefined if the cursor is in no expression. */
export function typedInValue(view: View, { path, node, before, after, isKey }: Probe): Typed | undefined {
  const start = isCondition(slotAt(view, path)) && !before.includes(OPENING) ? 0 : startIn(before);
  if (isKey || start === undefined) return undefined;
  const rewrite = (value: string): string => JSON.stringify(filledIn(view, [], path, value));
  return { before: before.slice(start), after, rewrite, isInSingleQuotes: node.type === 'QUOTE_SINGLE' };
}

/** The compiler passes over a mapping that lacks a required key, so those around the cursor are given one for now. */
function filledIn(view: View, path: Path, [key, ...rest]: Path, value: string): Json {
  if (key === undefined) return value;
  const [around, inner] = [view.valueAt(path), filledIn(view, [...path, key], rest, value)];
  if (Array.isArray(around)) return around.with(Number(key), inner);
  const { required = [], properties = {} } = slotAt(view, path).format;
  const standIns = required.map((name) => {
    const { enum: listed, type } = properties[name] ?? {};
    return [name, listed?.[0] ?? (type === 'integer' ? 1 : `${MARK}${path.length}`)];
  });
  return { ...Object.fromEntries(standIns), ...(around as JsonObject), [key]: inner };
}

/** The same in a file that is one long text. */
export function typedInText({ text, cursor }: Subject): Typed | undefined {
  const lines = text.split('\n');
  const before = [...lines.slice(0, cursor.line - 1), lines[cursor.line - 1]?.slice(0, cursor.column - 1)].join('\n');
  const start = startIn(before);
  return start === undefined
    ? undefined
    : { before: before.slice(start), after: text.slice(before.length), rewrite: (value) => value };
}

function startIn(before: string): number | undefined {
  const opening = before.lastIndexOf(OPENING);
  const isOpen = opening >= 0 && before[opening - 1] !== '$' && !before.includes('}}', opening);
  return isOpen ? opening + OPENING.length : undefined;
}

/** A whole `${{ }}`. What follows the cursor is kept if it parses, since a later argument may give a type. */
export function finished(head: string, tail: string): string {
  const whole = `${OPENING} ${head}${tail.split('}}', 1)[0]} }}`;
  const origins = new Origins();
  const parsed = parseValue(whole, { file: '', path: [] }, { origins, report: () => {} });
  return origins.isBroken(parsed) ? `${OPENING} ${head}${closingOf(head)} }}` : whole;
}
