// Half-typed text does not parse. A mark is put at the cursor and the line is finished, to see where the mark ends up.
import { parseYaml } from '../../compiler/index.ts';
import { mend } from './mend.ts';
import { scalarsIn, type Written } from './scalars.ts';
import type { Subject } from './view.ts';

export const MARK = '__tenon_cursor__';

export interface Probe extends Written {
  /** The whole file, with the mark in it. It parses. */
  source: string;
  /** The key's or the value's text on each side of the cursor. */
  before: string;
  after: string;
  /** Whether a key still needs its colon. */
  isBare: boolean;
}

const BARE_KEY = /^\s*(- +)*[\p{L}\p{M}\p{N}_$./-]*\s*$/u;
const CLOSINGS = ['', '"', "'", ' }', ' ]', ' } }', ' ] }', ' } ]'];

export function probe({ text, cursor }: Subject): Probe | undefined {
  const lines = text.split('\n');
  const row = cursor.line - 1;
  const line = lines[row];
  if (line === undefined) return undefined;
  const attempts = endingsOf(line.slice(0, cursor.column - 1) + MARK, line.slice(cursor.column - 1));
  const asItIs = (source: string): string | undefined => (parseYaml(source).value === undefined ? undefined : source);
  // Other lines are given up only if no ending helps.
  for (const repair of [asItIs, (source: string) => mend(source, row)]) {
    for (const attempt of attempts) {
      const source = repair(lines.with(row, attempt).join('\n'));
      const found = source === undefined ? undefined : scalarsIn(source).find((one) => one.text.includes(MARK));
      if (source === undefined || !found) continue;
      const [before = '', after = ''] = found.text.split(MARK);
      return { ...found, source, before, after, isBare: !/^[^\s,]*\s*:/.test(line.slice(cursor.column - 1)) };
    }
  }
  return undefined;
}

function endingsOf(head: string, tail: string): string[] {
  const asKey = BARE_KEY.test(head + tail) ? [`${(head + tail).trimEnd()}:`] : [];
  // A value with `: ` in it, or one that starts with `!`, has to be quoted before it is one.
  const [, key, value] = /^(.*?: +)["']?(.*)$/.exec(head) ?? [];
  const quoted = key && !/(^|\s)#/.test(head) ? [key + JSON.stringify(value)] : [];
  return [...asKey, ...CLOSINGS.map((closing) => head + tail + closing), ...quoted];
}
