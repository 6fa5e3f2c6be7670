import { escapeLogLine, escapeMarkdownProse, fencedCodeBlock } from '../../../compiler/diagnostics/escape.ts';
import { graphOf, toMermaid, withRemovedSteps } from '../../../graph/index.ts';
import { pluralize } from '../../../plan/wording.ts';
import { type DiffReport, GATES } from '../report.ts';
import type { DiffSides } from '../sides.ts';
import { clip, type ReportEntry, type ReportSection, reportHeadline, reportSections } from './sections.ts';

/** In bytes. GitHub takes 65,536 characters in a comment, and whoever posts it may add a little. */
const LIMIT = 64_000;
/** What the words leave for drawings, and what is set aside for the headings and the notices of cuts. */
const [FOR_DRAWINGS, FOR_HEADINGS] = [16_000, 2000];
const [LONGEST_DRAWING, SHORTEST_DRAWING, MOST_DRAWINGS] = [8000, 1000, 10];
const [LONGEST_PROSE, LONGEST_PATCH] = [1000, 6000];

const sizeOf = (text: string): number => Buffer.byteLength(text) + 2;

/** One comment for a pull request. What does not fit is counted and left out; the verdict always covers everything. */
export function toMarkdown(report: DiffReport, sides: DiffSides, caption: string): string {
  const sections = reportSections(report);
  const { shown, size } = choose(sections, LIMIT - FOR_HEADINGS - FOR_DRAWINGS);
  const drawings = draw([...shown.keys()], sides, LIMIT - FOR_HEADINGS - size);
  const blocks = sections.flatMap(({ title, entries }) => {
    const kept = entries.filter((entry) => shown.has(entry));
    const texts = kept.map((entry) => `${shown.get(entry)}${drawings.get(entry) ?? ''}`);
    const cut =
      entries.length > kept.length ? [`_… and ${entries.length - kept.length} more. \`tenon diff\` shows all._`] : [];
    return [`#### ${title}`, texts.join(kept[0]?.action ? '\n\n' : '\n'), ...cut];
  });
  const undrawn = [...shown.keys()].filter((entry) => entry.action && entry.drawing && !drawings.has(entry)).length;
  const footer = `${escapeMarkdownProse(clip(caption))}${undrawn > 0 ? ` ${pluralize(undrawn, 'drawing')} left out.` : ''}`;
  return `${[`### ${iconOf(report)} ${reportHeadline(report)}`, ...blocks, `<sub>${footer}</sub>`].join('\n\n')}\n`;
}

function iconOf(report: DiffReport): string {
  if (!report.ok || GATES.breaking(report)) return '🛑';
  return GATES.risk(report) ? '⚠️' : '✅';
}

/** The sections take turns, so that a long one crowds out no other. The map is in the order of the sections. */
function choose(sections: ReportSection[], room: number): { shown: Map<ReportEntry, string>; size: number } {
  const queues = sections.map(({ entries }) => ({ entries, texts: [] as string[], size: 0 }));
  const open = new Set(queues);
  let size = 0;
  while (open.size > 0) {
    const queue = [...open].reduce((least, one) => (one.size < least.size ? one : least));
    const entry = queue.entries[queue.texts.length];
    const text = entry && wordsOf(entry);
    if (text === undefined || size + sizeOf(text) > room) open.delete(queue);
    else {
      queue.texts.push(text);
      queue.size += sizeOf(text);
      size += sizeOf(text);
    }
  }
  return {
    shown: new Map(queues.flatMap(({ entries, texts }) => texts.map((text, at) => [entries[at] as ReportEntry, text]))),
    size,
  };
}

function wordsOf({ text, action, lines = [] }: ReportEntry): string {
  const prose = escapeMarkdownProse(clip(text, LONGEST_PROSE));
  const title = action ? `**${prose}**` : `- ${prose}`;
  if (lines.length === 0) return title;
  const patch: string[] = [];
  let size = 0;
  for (const line of lines) {
    if (size > LONGEST_PATCH) break;
    patch.push(`${line.sign} ${escapeLogLine(clip(line.text, LONGEST_PROSE))}`);
    size += sizeOf(patch.at(-1) as string);
  }
  if (patch.length < lines.length) patch.push(`  … and ${pluralize(lines.length - patch.length, 'more line')}`);
  return `${title}\n\n${fencedCodeBlock('diff', patch.join('\n'))}`;
}

/** What changed itself is drawn in the open, and what is only affected behind a fold. */
function draw(entries: ReportEntry[], { base, head }: DiffSides, space: number): Map<ReportEntry, string> {
  const drawings = new Map<ReportEntry, string>();
  let room = space;
  for (const entry of entries) {
    if (!entry.drawing || room < SHORTEST_DRAWING || (!entry.action && drawings.size >= MOST_DRAWINGS)) continue;
    const [before, after] = [base.plan.find(entry.drawing.of), head.plan.find(entry.drawing.of)];
    if (!after || head.origins.isBroken(after)) continue;
    const graph =
      before && !base.origins.isBroken(before) ? withRemovedSteps(graphOf(after), graphOf(before)) : graphOf(after);
    const block = fencedCodeBlock(
      'mermaid',
      toMermaid(graph, entry.drawing.marks, Math.min(room, LONGEST_DRAWING) - 200),
    );
    const folded = `\n  <details><summary>Where</summary>\n\n${block.replace(/^/gm, '  ')}\n\n  </details>\n`;
    const text = entry.action ? `\n\n${block}` : folded;
    if (sizeOf(text) > room) continue;
    drawings.set(entry, text);
    room -= sizeOf(text);
  }
  return drawings;
}
