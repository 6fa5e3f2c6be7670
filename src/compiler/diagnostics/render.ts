import { styleText } from 'node:util';
import { widthOf } from '../../plan/width.ts';
import type { SourceTree } from '../../source/tree.ts';
import { readText } from '../parse/text.ts';
import type { Diagnostic, SourceLocation } from './diagnostic.ts';
import { escapeControlCharacters } from './escape.ts';

type Style = Parameters<typeof styleText>[0];
/** A test's failure is shown in the same way, with a code of its own. */
type Renderable = Omit<Diagnostic, 'code'> & { code: string };

/** Findings for people, each with a frame of its source. Colour follows the stream that they will be written to. */
export function renderDiagnostics(diagnostics: Renderable[], tree: SourceTree, stream: NodeJS.WritableStream): string {
  const paint = (style: Style, text: string): string => styleText(style, text, { stream });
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
    const gutter = (label: string | number = ''): string => paint('dim', ` ${String(label).padStart(width)} |`);
    const margin = ' '.repeat(width + 2);
    const frame = (at: SourceLocation, style: Style): string[] => {
      const line = lineAt(at);
      if (!line?.trim()) return [];
      const { source, carets } = codeFrame(line, at);
      return [`${gutter(at.line)} ${source}`, `${gutter()} ${paint(style, carets)}`];
    };
    return [
      `${paint('bold', formatLocation(location))}: ${paint(colour, `${severity}[${code}]`)}: ${prose(message, margin)}`,
      ...frame(location, colour),
      ...(pack ? [`${margin}${paint('cyan', 'note')}: This is in the pack ${escapeControlCharacters(pack)}.`] : []),
      ...related.flatMap((note) => [
        `${margin}${paint('cyan', 'note')}: ${formatLocation(note)}: ${prose(note.message, margin)}`,
        ...frame(note, 'cyan'),
      ]),
      ...(hint ? [`${margin}${paint('green', 'hint')}: ${prose(hint, margin)}`] : []),
      '\n',
    ].join('\n');
  };
  return diagnostics.map(render).join('');
}

function formatLocation({ file, line, column }: SourceLocation): string {
  return `${escapeControlCharacters(file)}:${line}:${column}`;
}

/** Later lines get a bar in front, so that nothing from a catalog can start a line of a CI log. */
function prose(text: string, margin: string): string {
  return text.split('\n').map(escapeControlCharacters).join(`\n${margin}| `);
}

const CONTEXT = 60;
const LONGEST_MARK = 80;
const LONGEST_LINE = 120;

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
