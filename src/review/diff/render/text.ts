import { styleText } from 'node:util';
import { indentedTableLines } from '../../../commands/render/table.ts';
import { escapeLogLine } from '../../../compiler/index.ts';
import { evaluationHeadline } from '../../evaluate/messages.ts';
import type { DiffReport } from '../report.ts';
import type { ReportEntry } from './entry.ts';
import { reportHeadline, reportSections } from './sections.ts';

const COLOURS = { '+': 'green', '-': 'red', ' ': 'reset' } as const;
const BULLETS = { added: '+', removed: '-', changed: '~' } as const;

/**
 * Renders a diff report for a terminal. `caption` says what was compared. The text is coloured if `stream` supports
 * colour.
 */
export function toText(report: DiffReport, caption: string, stream: NodeJS.WritableStream): string {
  const paint = (style: Parameters<typeof styleText>[0], text: string): string => styleText(style, text, { stream });
  const show = ({ text, action, table = [], lines = [] }: ReportEntry): string[] => [
    `  ${action ? BULLETS[action] : '*'} ${escapeLogLine(text)}`,
    ...indentedTableLines(table, 6),
    ...lines.map((line) => `      ${paint(COLOURS[line.sign], `${line.sign} ${escapeLogLine(line.text)}`)}`),
  ];
  const sections = reportSections(report).flatMap(({ title, entries }) => [
    '',
    paint('bold', title),
    ...entries.flatMap(show),
  ]);
  const headlines = [evaluationHeadline(report) ?? [], reportHeadline(report)].flat();
  return [
    ...headlines.map((line) => paint('bold', `${escapeLogLine(line)}.`)),
    paint('dim', escapeLogLine(caption)),
    ...sections,
    '',
  ].join('\n');
}
