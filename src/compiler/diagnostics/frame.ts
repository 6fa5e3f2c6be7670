import { widthOf } from '../../plan/width.ts';
import { unicodeEscape } from '../../plan/wording.ts';
import type { SourceLocation } from './diagnostic.ts';

const CONTEXT = 60;
const LONGEST_MARK = 80;
const LONGEST_LINE = 120;

/** Shows the characters that could move the cursor, hide text or turn it around, in place of obeying them. */
export function escapeControlCharacters(text: string): string {
  return text.replace(/[\p{Cc}\u2028-\u202E\u2066-\u2069]/gu, (character) =>
    character === '\t' ? '  ' : unicodeEscape(character),
  );
}

/** A source line, cut down to the location's surroundings if it is long, and the carets that go under it. */
export function codeFrame(line: string, { column, length }: SourceLocation): { source: string; carets: string } {
  const start = Math.min(column - 1, line.length);
  const end = Math.min(start + Math.min(length, LONGEST_MARK), line.length);
  const isLong = line.length > LONGEST_LINE;
  const [from, to] = isLong ? [Math.max(0, start - CONTEXT), end + CONTEXT / 2] : [0, line.length];
  const before = escapeControlCharacters((from > 0 ? '…' : '') + line.slice(from, start));
  const marked = escapeControlCharacters(line.slice(start, end));
  const after = escapeControlCharacters(line.slice(end, to) + (to < line.length ? '…' : ''));
  return {
    source: (before + marked + after).trimEnd(),
    carets: ' '.repeat(widthOf(before)) + '^'.repeat(Math.max(1, widthOf(marked))),
  };
}
