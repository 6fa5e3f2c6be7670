// Finds the YAML key or value at the cursor. Half-typed text does not parse, so a marker is inserted at the cursor and
// several ways of finishing the line are tried. The scalar that then contains the marker is the answer.
import { parseYaml } from '../../compiler/index.ts';
import type { EditorRequest } from './file-view.ts';
import { repairYaml } from './file-view.ts';
import { scalarsIn, type YamlScalar } from './scalars.ts';

export const CURSOR_MARKER = '__tenon_cursor__';

export interface CursorScalar extends YamlScalar {
  /** The text of the whole file, with the marker in it and repaired so that it parses. */
  source: string;
  /** The key's or the value's text on each side of the cursor. */
  before: string;
  after: string;
  /** Whether a key still needs its colon. */
  needsColon: boolean;
}

const BARE_KEY = /^\s*(- +)*[\p{L}\p{M}\p{N}_$./-]*\s*$/u;
const CLOSINGS = ['', '"', "'", ' }', ' ]', ' } }', ' ] }', ' } ]'];

export function scalarAtCursor({ text, cursor }: EditorRequest): CursorScalar | undefined {
  const lines = text.split('\n');
  const row = cursor.line - 1;
  const line = lines[row];
  if (line === undefined) return undefined;
  const attempts = finishedLines(line.slice(0, cursor.column - 1) + CURSOR_MARKER, line.slice(cursor.column - 1));
  const withoutRepair = (source: string): string | undefined =>
    parseYaml(source).value === undefined ? undefined : source;
  // Other lines are blanked only if no way of finishing this line makes the file parse.
  for (const repair of [withoutRepair, (source: string) => repairYaml(source, row)]) {
    for (const attempt of attempts) {
      const source = repair(lines.with(row, attempt).join('\n'));
      const found =
        source === undefined ? undefined : scalarsIn(source).find((one) => one.text.includes(CURSOR_MARKER));
      if (source === undefined || !found) continue;
      const [before = '', after = ''] = found.text.split(CURSOR_MARKER);
      return { ...found, source, before, after, needsColon: !/^[^\s,]*\s*:/.test(line.slice(cursor.column - 1)) };
    }
  }
  return undefined;
}

function finishedLines(head: string, tail: string): string[] {
  const asKey = BARE_KEY.test(head + tail) ? [`${(head + tail).trimEnd()}:`] : [];
  // A value that contains `: ` or starts with `!` parses only if it is quoted.
  const [, key, value] = /^(.*?: +)["']?(.*)$/.exec(head) ?? [];
  const quoted = key && !/(^|\s)#/.test(head) ? [key + JSON.stringify(value)] : [];
  return [...asKey, ...CLOSINGS.map((closing) => head + tail + closing), ...quoted];
}
