import { styleText } from 'node:util';
import { widthOf } from '../../plan/width.ts';
import type { SourceTree } from '../../source/tree.ts';
import { readText } from '../parse/text.ts';
import type { Diagnostic, SourceLocation } from './diagnostic.ts';
import { escapeControlCharacters } from './escape.ts';

type Style = Parameters<typeof styleText>[0];
/** A failed test is rendered like a diagnostic, but has a code of its own. */
type Renderable = Omit<Diagnostic, 'code'> & { code: string };

/** Renders diagnostics for a terminal, each with its line of source. Colour is used if `stream` supports it. */
export function renderDiagnostics(diagnostics: Renderable[], tree: SourceTree, stream: NodeJS.WritableStream): string {
  const styled = (style: Style, text: string): string => styleText(style, text, { stream });
  const files = new Map<string, string[]>();
  const lineAt = ({ file, line }: SourceLocation): string | undefined => {
    if (!files.has(file)) {
      const text = readText(tree, file, () => {});
      files.set(file, typeof text === 'string' ? text.split('\n') : []);
    }
    return files.get(file)?.[line - 1];
  };

  const render = ({ severity, code, message, pack, hint, related = [], ...location }: Renderable): string => {
    const colour = severity === 'error' ? 'red' : 'yellow';
    const width = String(Math.max(location.line, ...related.map(({ line }) => line))).length;
    const gutter = (label: string | number = ''): string => styled('dim', ` ${String(label).padStart(width)} |`);
    const margin = ' '.repeat(width + 2);
    const frame = (at: SourceLocation, style: Style): string[] => {
      const line = lineAt(at);
      if (!line?.trim()) return [];
      const { source, carets } = codeFrame(line, at);
      return [`${gutter(at.line)} ${source}`, `${gutter()} ${styled(style, carets)}`];
    };
    return [
      `${styled('bold', formatLocation(location))}: ${styled(colour, `${severity}[${code}]`)}: ${prose(message, margin)}`,
      ...frame(location, colour),
      ...(pack ? [`${margin}${styled('cyan', 'note')}: This is in the pack ${escapeControlCharacters(pack)}.`] : []),
      ...related.flatMap((note) => [
        `${margin}${styled('cyan', 'note')}: ${formatLocation(note)}: ${prose(note.message, margin)}`,
        ...frame(note, 'cyan'),
      ]),
      ...(hint ? [`${margin}${styled('green', 'hint')}: ${prose(hint, margin)}`] : []),
      '\n',
    ].join('\n');
  };
  return diagnostics.map(render).join('');
}

function formatLocation({ file, line, column }: SourceLocation): string {
  return `${escapeControlCharacters(file)}:${line}:${column}`;
}

/** Puts a bar before each line but the first, so that text from a catalog can never start a line of a CI log. */
function prose(text: string, margin: string): string {
  return text.split('\n').map(escapeControlCharacters).join(`\n${margin}| `);
}

const CONTEXT_LENGTH = 60;
const MAX_UNDERLINE_LENGTH = 80;
const MAX_LINE_LENGTH = 120;

/**
 * Returns a line of source and the carets to print under it. A long line is cut down to the part around the location.
 */
export function codeFrame(line: string, { column, length }: SourceLocation): { source: string; carets: string } {
  const start = Math.min(column - 1, line.length);
  const end = Math.min(start + Math.min(length, MAX_UNDERLINE_LENGTH), line.length);
  const isLong = line.length > MAX_LINE_LENGTH;
  const [from, to] = isLong ? [Math.max(0, start - CONTEXT_LENGTH), end + CONTEXT_LENGTH / 2] : [0, line.length];
  const before = escapeControlCharacters((from > 0 ? '…' : '') + line.slice(from, start));
  const marked = escapeControlCharacters(line.slice(start, end));
  const after = escapeControlCharacters(line.slice(end, to) + (to < line.length ? '…' : ''));
  return {
    source: (before + marked + after).trimEnd(),
    carets: ' '.repeat(widthOf(before)) + '^'.repeat(Math.max(1, widthOf(marked))),
  };
}
