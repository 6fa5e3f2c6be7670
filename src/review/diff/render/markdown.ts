// Renders a diff report as a comment for a pull request, with Mermaid diagrams, within GitHub's size limit.
import { escapeLogLine, escapeMarkdownProse, fencedCodeBlock } from '../../../compiler/index.ts';
import { graphOf, toMermaid, withRemovedSteps } from '../../../graph/index.ts';
import { pluralize } from '../../../plan/wording.ts';
import { evaluationHeadline } from '../../evaluate/messages.ts';
import { type DiffReport, FAIL_CONDITIONS } from '../report.ts';
import type { DiffSides } from '../sides.ts';
import type { ReportEntry, ReportSection } from './entry.ts';
import { clip, reportHeadline, reportSections } from './sections.ts';

/** The size limit in bytes. GitHub allows 65,536 characters in a comment, and whoever posts it may add a few. */
const MAX_BYTES = 64_000;
/** The bytes that the text leaves free for diagrams, and for headings and notices of omitted entries. */
const [DIAGRAM_RESERVE, HEADING_RESERVE] = [16_000, 2000];
const [MAX_DIAGRAM_BYTES, MIN_DIAGRAM_BYTES, MAX_DIAGRAMS] = [8000, 1000, 10];
const [MAX_PROSE_LENGTH, MAX_PATCH_BYTES] = [1000, 6000];

const sizeOf = (text: string): number => Buffer.byteLength(text) + 2;

/** Entries that do not fit are left out and counted. The headline always covers the whole report. */
export function toMarkdown(report: DiffReport, sides: DiffSides, caption: string): string {
  const sections = reportSections(report);
  const { shown, size } = selectEntries(sections, MAX_BYTES - HEADING_RESERVE - DIAGRAM_RESERVE);
  const diagrams = drawDiagrams([...shown.keys()], sides, MAX_BYTES - HEADING_RESERVE - size);
  const blocks = sections.flatMap(({ title, entries }) => {
    const kept = entries.filter((entry) => shown.has(entry));
    const texts = kept.map((entry) => `${shown.get(entry)}${diagrams.get(entry) ?? ''}`);
    const omissionNote =
      entries.length > kept.length ? [`_… and ${entries.length - kept.length} more. \`tenon diff\` shows all._`] : [];
    return [
      `#### ${title}`,
      texts.join(kept.some(({ action, table }) => action || table) ? '\n\n' : '\n'),
      ...omissionNote,
    ];
  });
  const undrawn = [...shown.keys()].filter((entry) => entry.action && entry.diagram && !diagrams.has(entry)).length;
  const footer = `${escapeMarkdownProse(clip(caption))}${undrawn > 0 ? ` ${pluralize(undrawn, 'drawing')} left out.` : ''}`;
  const verdicts = evaluationHeadline(report);
  const headline = verdicts
    ? `${escapeMarkdownProse(clip(verdicts, MAX_PROSE_LENGTH))}\n\n${reportHeadline(report)}.`
    : reportHeadline(report);
  return `${[`### ${iconOf(report)} ${headline}`, ...blocks, `<sub>${footer}</sub>`].join('\n\n')}\n`;
}

function iconOf(report: DiffReport): string {
  if (!report.ok || FAIL_CONDITIONS.breaking(report) || FAIL_CONDITIONS.regression(report)) return '🛑';
  return FAIL_CONDITIONS.risk(report) ? '⚠️' : '✅';
}

/**
 * Selects the entries that fit. The shortest section so far gets the next entry, so that a long section cannot crowd
 * out the others. The map is in the order of the sections.
 */
function selectEntries(
  sections: ReportSection[],
  bytesLeft: number,
): { shown: Map<ReportEntry, string>; size: number } {
  const queues = sections.map(({ entries }) => ({ entries, texts: [] as string[], size: 0 }));
  const open = new Set(queues);
  let size = 0;
  while (open.size > 0) {
    const queue = [...open].reduce((least, other) => (other.size < least.size ? other : least));
    const entry = queue.entries[queue.texts.length];
    const text = entry && renderEntry(entry);
    if (text === undefined || size + sizeOf(text) > bytesLeft) open.delete(queue);
    else {
      queue.texts.push(text);
      queue.size += sizeOf(text);
      size += sizeOf(text);
    }
  }
  return {
    shown: new Map(
      queues.flatMap(({ entries, texts }) => texts.map((text, index) => [entries[index] as ReportEntry, text])),
    ),
    size,
  };
}

function renderEntry({ text, action, table, lines = [] }: ReportEntry): string {
  const prose = escapeMarkdownProse(clip(text, MAX_PROSE_LENGTH));
  if (table) return `**${prose}**\n\n${renderTable(table)}`;
  const title = action ? `**${prose}**` : `- ${prose}`;
  if (lines.length === 0) return title;
  const patch: string[] = [];
  let size = 0;
  for (const line of lines) {
    if (size > MAX_PATCH_BYTES) break;
    patch.push(`${line.sign} ${escapeLogLine(clip(line.text, MAX_PROSE_LENGTH))}`);
    size += sizeOf(patch.at(-1) as string);
  }
  if (patch.length < lines.length) patch.push(`  … and ${pluralize(lines.length - patch.length, 'more line')}`);
  return `${title}\n\n${fencedCodeBlock('diff', patch.join('\n'))}`;
}

function renderTable([headings = [], ...rows]: string[][]): string {
  const escaped = (cells: string[]): string[] => cells.map((cell) => escapeMarkdownProse(clip(cell)));
  return [escaped(headings), headings.map(() => '---'), ...rows.map(escaped)]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
}

/**
 * Draws the diagrams that fit. A changed routine's diagram is shown, and that of a routine that is only affected is
 * collapsed.
 */
function drawDiagrams(entries: ReportEntry[], { base, head }: DiffSides, maxBytes: number): Map<ReportEntry, string> {
  const diagrams = new Map<ReportEntry, string>();
  let bytesLeft = maxBytes;
  for (const entry of entries) {
    if (!entry.diagram || bytesLeft < MIN_DIAGRAM_BYTES || (!entry.action && diagrams.size >= MAX_DIAGRAMS)) continue;
    const [before, after] = [base.plan.find(entry.diagram.of), head.plan.find(entry.diagram.of)];
    if (!after || head.origins.isBroken(after)) continue;
    const graph =
      before && !base.origins.isBroken(before) ? withRemovedSteps(graphOf(after), graphOf(before)) : graphOf(after);
    const block = fencedCodeBlock(
      'mermaid',
      toMermaid(graph, entry.diagram.changedSteps, Math.min(bytesLeft, MAX_DIAGRAM_BYTES) - 200),
    );
    const collapsed = `\n  <details><summary>Where</summary>\n\n${block.replace(/^/gm, '  ')}\n\n  </details>\n`;
    const text = entry.action ? `\n\n${block}` : collapsed;
    if (sizeOf(text) > bytesLeft) continue;
    diagrams.set(entry, text);
    bytesLeft -= sizeOf(text);
  }
  return diagrams;
}
