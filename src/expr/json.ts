// Parses JSON from outside, such as inputs and tool results, without silently rounding a number or nesting too deeply.
import { type Rounding, type RoundingTest, roundingOf } from './number.ts';
import type { Json } from './value.ts';

/** How deeply a value may nest. Code that walks a much deeper value would overflow the stack. */
export const MAX_DEPTH = 256;

export class JsonError extends Error {
  readonly reason: 'syntax' | 'depth' | Rounding;

  constructor(reason: JsonError['reason'], message: string) {
    super(message);
    this.reason = reason;
  }
}

/**
 * What to do with a number that a float cannot hold exactly. An input is refused, and in a tool's result the number
 * becomes a string of its digits.
 */
export type InexactNumbers = 'refuse' | 'string';

const MAY_BE_INEXACT = /[\d.]{16}|\d[eE][+-]?\d{3}/;
const NUMBER = /-?[\d.]+(?:[eE][+-]?\d+)?/y;

/** Parses JSON without rounding any number. Throws `JsonError`. */
export function parseJson(source: string, inexact: InexactNumbers, rounding: RoundingTest = roundingOf): Json {
  const text = source.startsWith('\uFEFF') ? source.slice(1) : source;
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new JsonError('syntax', (error as Error).message);
  }
  if (text.length > 2 * MAX_DEPTH && isDeeperThan(MAX_DEPTH, value)) {
    throw new JsonError('depth', `It is nested more than ${MAX_DEPTH} levels deep.`);
  }
  if (!MAY_BE_INEXACT.test(text)) return value;
  const quoted = quoteInexactNumbers(text, inexact, rounding);
  return quoted.length === text.length ? value : JSON.parse(quoted);
}

/** Formats a path as `items[0].id`, or as "the top level" if it is empty. */
export function showJsonLocation(path: (string | number)[]): string {
  const parts = path.map((key) =>
    typeof key === 'string' && /^[\p{L}_$][\p{L}\d_$]*$/u.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`,
  );
  return parts.join('').replace(/^\./, '') || 'the top level';
}

function isDeeperThan(levels: number, value: Json): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (levels === 0) return true;
  for (const inner of Array.isArray(value) ? value : Object.values(value)) {
    if (isDeeperThan(levels - 1, inner)) return true;
  }
  return false;
}

/**
 * Puts quotes around each inexact number in valid JSON text. It scans the text itself, because Node 20's `JSON.parse`
 * does not show a reviver the original digits.
 */
function quoteInexactNumbers(text: string, inexact: InexactNumbers, rounding: RoundingTest): string {
  /** The current index of each open list, and the current key of each open object, still in quotes. */
  const path: (string | number)[] = [];
  let result = '';
  let copied = 0;
  let lastString = '';
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    const top = path.length - 1;
    if (char === '"') {
      const start = at;
      for (at++; text[at] !== '"'; at++) if (text[at] === '\\') at++;
      lastString = text.slice(start, at + 1);
    } else if (char === '-' || (char >= '0' && char <= '9')) {
      NUMBER.lastIndex = at;
      const [digits] = NUMBER.exec(text) as RegExpExecArray;
      const reason = rounding(digits);
      if (reason) {
        if (inexact === 'refuse') throw inexactNumberError(reason, digits, path);
        result += `${text.slice(copied, at)}"${digits}"`;
        copied = at + digits.length;
      }
      at += digits.length - 1;
    } else if (char === '[' || char === '{') path.push(0);
    else if (char === ']' || char === '}') path.pop();
    else if (char === ':') path[top] = lastString;
    else if (char === ',' && typeof path[top] === 'number') path[top]++;
  }
  return result + text.slice(copied);
}

function inexactNumberError(reason: Rounding, digits: string, path: (string | number)[]): JsonError {
  const place = showJsonLocation(path.map((key) => (typeof key === 'string' ? JSON.parse(key) : key)));
  const shown = digits.length > 40 ? `${digits.slice(0, 40)}…` : digits;
  return new JsonError(reason, `The number ${shown} at ${place} is ${reason} to hold exactly. Write it as a string.`);
}

/** Formats JSON for a file: indented, and with a final newline. */
export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
