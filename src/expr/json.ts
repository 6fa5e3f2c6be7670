import { type Rounding, type RoundingTest, roundingOf } from './number.ts';
import type { Json } from './value.ts';

/** How deep a value may nest. Much deeper, and whatever walks it runs out of stack. */
export const MAX_DEPTH = 256;

export class JsonError extends Error {
  readonly reason: 'syntax' | 'depth' | Rounding;

  constructor(reason: JsonError['reason'], message: string) {
    super(message);
    this.reason = reason;
  }
}

/** What becomes of a number that cannot be held exactly: an error in an input, its own digits in a tool's reply. */
export type InexactNumbers = 'refuse' | 'string';

const MAY_BE_INEXACT = /[\d.]{16}|\d[eE][+-]?\d{3}/;
const NUMBER = /-?[\d.]+(?:[eE][+-]?\d+)?/y;

/** Reads JSON from outside without rounding a number. Throws `JsonError`. */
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

/** `items[0].id`, or `the top level`. */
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

/** Takes valid JSON. Node 20's `JSON.parse` does not show a reviver the digits, so we look for them ourselves. */
function quoteInexactNumbers(text: string, inexact: InexactNumbers, rounding: RoundingTest): string {
  /** An index for each open list, and the quoted key for each open object. */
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

/** JSON as a file holds it: indented, with a final line end. */
export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
