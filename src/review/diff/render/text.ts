import { styleText } from 'node:util';
import { escapeLogLine } from '../../../compiler/diagnostics/escape.ts';
import type { DiffReport } from '../report.ts';
import { type Entry, outlineOf, verdictOf } from './outline.ts';

const COLOURS = { '+': 'green', '-': 'red', ' ': 'reset' } as const;
const MARKS = { added: '+', removed: '-', changed: '~' } as const;

/** `caption` says what was compared. Colour follows the stream that the text will be written to. */
export function toText(report: DiffReport, caption: string, stream: NodeJS.WritableStream): string {
  const paint = (style: Parameters<typeof styleText>[0], text: string): string => styleText(style, text, { stream });
  const show = ({ text, action, lines = [] }: Entry): string[] => [
    `  ${action ? MARKS[action] : '*'} ${escapeLogLine(text)}`,
    ...lines.map((line) => `      ${paint(COLOURS[line.sign], `${line.sign} ${escapeLogLine(line.text)}`)}`),
  ];
  const sections = outlineOf(report).flatMap(({ title, entries }) => [
    '',
    paint('bold', title),
    ...entries.flatMap(show),
  ]);
  return [paint('bold', `${verdictOf(report)}.`), paint('dim', escapeLogLine(caption)), ...sections, ''].join('\n');
}
