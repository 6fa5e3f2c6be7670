// Rewords the YAML parser's syntax errors, so that they say what the author did and how to fix it.
import { type Document, isCollection, type Range, visit, type YAMLError } from 'yaml';
import type { RawDiagnostic } from '../diagnostics/diagnostic.ts';

/** A diagnostic about YAML text, located by offsets in that text. */
export type YamlProblem = Pick<RawDiagnostic, 'code' | 'message' | 'hint'> & { range: [number, number] };

export const TOO_DEEP = { code: 'file-limit', message: 'The file is nested more than 100 levels deep.' } as const;

/** Returns the text from an offset to the end of its line. */
export function restOfLine(text: string, offset: number): string {
  const end = text.indexOf('\n', offset);
  return text.slice(offset, end < 0 ? undefined : end);
}

export function startOfLine(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

export const QUOTE_COLON =
  'Put the whole value in quotes, as in "${{ ok ? 1 : 2 }}" or "Note: this", or write it below `>-`.';

const CLOSINGS: Record<string, string> = { '"': '"', "'": "'", '[': ']', '{': '}' };

/** Each row has a pattern for one of the library's messages, a plainer message, and a hint. */
const REWORDINGS: [RegExp, string, string][] = [
  [
    /^Sequence item without/,
    'The line is not lined up with the keys of its list item.',
    'Start it in the same column as the first key after `- `. A new item starts with `- `.',
  ],
  [
    /^All sequence items must/,
    'The `-` is not lined up with the one above it.',
    'Start all items of a list in the same column.',
  ],
  [
    /^All mapping items must/,
    'The key is not lined up with the one above it.',
    'Start all keys of a mapping in the same column.',
  ],
  [
    /^Implicit (map )?keys need/,
    'Expected `key: value` on this line.',
    'Put a colon and a space after the key. Text that goes on from the line above must be indented further.',
  ],
];

/**
 * Each row has a pattern for something that pasting leaves in a line, a message, and a hint. These apply whichever
 * error the parser gave.
 */
const PASTE_ERRORS: [RegExp, string, string][] = [
  [/^```/, 'The line is a Markdown code fence.', 'Remove it, and the one that closes it.'],
  [/^\s*\/[/*]/, 'A comment cannot start with a slash.', 'YAML has `#` comments, and JSON none.'],
  [/^[^:]*:[^\S \t]/, 'The colon is followed by a no-break or wide space.', 'Use a plain space.'],
];

/**
 * Explains the parser's first error by the mistake that usually causes it. Its later errors are only consequences of
 * the first.
 */
export function explainYamlError(error: YAMLError, document: Document, text: string): YamlProblem {
  const [start, end] = error.pos;
  const problem = (message: string, hint?: string, range: YamlProblem['range'] = [start, end]): YamlProblem => ({
    code: 'invalid-yaml',
    message,
    hint,
    range,
  });
  if (error.code === 'RESOURCE_EXHAUSTION') return { ...TOO_DEEP, range: [0, 0] };
  const conflict = text.search(/^<{7} /m);
  if (conflict >= 0) {
    return problem('The file has a merge conflict.', 'Keep one side and remove the markers.', [conflict, conflict + 7]);
  }
  if (error.code === 'MULTIPLE_DOCS') {
    return problem(
      'The file holds more than one YAML document.',
      'Give each definition a file of its own, and remove this `---`.',
    );
  }
  if (error.code === 'TAB_AS_INDENT') return problem('The line is indented with a tab.', 'Indent with spaces.');

  const lineStart = startOfLine(text, start);
  const line = restOfLine(text, lineStart);
  const pasteError = PASTE_ERRORS.find(([pattern]) => pattern.test(line));
  if (pasteError) return problem(pasteError[1], pasteError[2], [lineStart, lineStart + line.length]);
  const opening = text.lastIndexOf('${{', start);
  if (opening >= lineStart && start - opening <= 1 && isInFlow(document, opening)) {
    const written = /^.*?\}\}|^.../.exec(restOfLine(text, opening))?.[0] ?? '';
    const hint = `Put the whole value in quotes, as in "${written}", or write one entry a line without the brackets.`;
    return problem('Inside { … } or [ … ], YAML takes the braces of an expression for its own.', hint, [
      opening,
      opening + written.length,
    ]);
  }
  if (error.code === 'BLOCK_AS_IMPLICIT_KEY' || error.code === 'BLOCK_IN_FLOW') {
    const colon = restOfLine(text, start).search(/:(\s|$)/);
    if (colon >= 0)
      return problem('A value without quotes cannot hold a colon followed by a space.', QUOTE_COLON, [
        start + colon,
        start + colon + 1,
      ]);
    const hint = 'Line up the keys of one mapping in the same column.';
    const next = /\n\s*(?=\S)/.exec(text.slice(start));
    const offset = next ? start + next.index + next[0].length : start;
    return problem('The line is indented further than the key above it, which already has a value.', hint, [
      offset,
      offset + 1,
    ]);
  }
  if (/(^|\s)!\S*\s/.test(line) && /TAG|PROPS|ANCHOR/.test(error.code)) {
    return problem(
      'YAML reads a `!` at the start of a value as a tag.',
      'Put the whole value in quotes, as in "!input.ok".',
    );
  }
  const unclosed = /^Missing closing|^Flow .* end with/.test(error.message)
    ? openingBefore(document, text, start)
    : undefined;
  if (unclosed !== undefined) {
    const hint = 'Close it. If it is part of a text, put the whole text in quotes, or write it below `>-`.';
    return problem(`This \`${text.charAt(unclosed)}\` is not closed.`, hint, [unclosed, unclosed + 1]);
  }
  const [, message, hint] = REWORDINGS.find(([pattern]) => pattern.test(error.message)) ?? [];
  if (message) {
    const first = lineStart + Math.max(0, line.search(/\S/));
    return problem(message, hint, [Math.max(start, first), lineStart + line.length]);
  }
  const isQuotingError = error.code === 'BAD_SCALAR_START' || error.code === 'UNEXPECTED_TOKEN';
  return problem(
    `${error.message.slice(0, 200).replace(/\.$/, '')}.`,
    isQuotingError ? 'If this is text that starts with a quote or a sign, put the whole of it in quotes.' : undefined,
  );
}

/** Returns the offset of the last quote or bracket before `offset` that is never closed. */
function openingBefore(document: Document, text: string, offset: number): number | undefined {
  let opening: number | undefined;
  visit(document, {
    Value(_key, { range }) {
      const [start, end] = range as Range;
      const closing = CLOSINGS[text.charAt(start)];
      if (closing && start < offset && start < end && !text.slice(start + 1, end).endsWith(closing)) opening = start;
    },
  });
  return opening;
}

function isInFlow(document: Document, offset: number): boolean {
  let inside = false;
  visit(document, (_key, node) => {
    if (!isCollection(node) || !node.flow) return undefined;
    const [start, , end] = node.range as Range;
    inside ||= start < offset && offset <= end;
    return visit.SKIP;
  });
  return inside;
}
