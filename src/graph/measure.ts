// Wraps and measures the text of nodes and edges. The font is monospaced, so sizes can be computed without a browser.
import { widthOf } from '../plan/width.ts';
import type { GraphNode, NodeDetail } from './graph.ts';
import { kindLabel, toSingleLine } from './graph.ts';

export interface Size {
  width: number;
  height: number;
}

/** Sizes in pixels. `characterWidth` is the width of a Latin letter, and a Chinese character takes twice that. */
export const METRICS = {
  title: { size: 13, characterWidth: 7.9 },
  text: { size: 11.5, characterWidth: 7 },
  line: 17,
  padding: 12,
  /** Where the text of a card starts, beside its icon. */
  indent: 46,
};
const COLUMNS = { title: 36, text: 40, label: 28 };
const MAX_LINES = 4;
const MIN_CARD_WIDTH = 208;

/** A node's text, wrapped into lines. In `rows`, a line that continues the previous one has an empty key. */
export interface Caption extends Size {
  title: string[];
  rows: NodeDetail[];
  /** The distance from the start of a key to the start of its text. */
  keyWidth: number;
}

export function measureCaption(node: GraphNode): Caption {
  const title = wrapText(node.title, COLUMNS.title);
  if (node.shape === 'point')
    return { title: [], rows: [], keyWidth: 0, width: node.kind === 'merge' ? 120 : 8, height: 8 };
  if (node.shape === 'terminal') return { title, rows: [], keyWidth: 0, width: 68, height: 26 };
  const rows = node.details.flatMap(({ key, text }) =>
    wrapText(text, COLUMNS.text).map((line, index) => ({ key: index === 0 ? key : '', text: line })),
  );
  const { text, line, padding, indent } = METRICS;
  const keyWidth = (maxTextWidth(rows.map((row) => row.key)) + 1) * text.characterWidth;
  const kindText = kindLabel(node);
  const titleWidth =
    maxTextWidth(title) * METRICS.title.characterWidth + (kindText ? (kindText.length + 2) * text.characterWidth : 0);
  const width =
    indent + Math.max(titleWidth, keyWidth + maxTextWidth(rows.map((row) => row.text)) * text.characterWidth) + padding;
  const height = 2 * padding + (title.length + rows.length) * line;
  return { title, rows, keyWidth, width: Math.max(MIN_CARD_WIDTH, 2 * Math.ceil(width / 2)), height };
}

export function measureLabel(text: string): Size & { lines: string[] } {
  const lines = wrapText(text, COLUMNS.label);
  return {
    lines,
    width: maxTextWidth(lines) * METRICS.text.characterWidth + 14,
    height: lines.length * METRICS.line + 4,
  };
}

export function maxTextWidth(lines: string[]): number {
  return Math.max(0, ...lines.map((line) => widthOf(line)));
}

const graphemes = new Intl.Segmenter('en');

/** Wraps after a space or a punctuation mark in the second half of the line, or else between any two characters. */
export function wrapText(text: string, columns: number): string[] {
  const whole = toSingleLine(text);
  if (widthOf(whole) <= columns) return [whole];
  const lines: string[] = [];
  let line = '';
  for (const { segment } of graphemes.segment(whole)) {
    if (segment !== ' ' && widthOf(line + segment) > columns) {
      const lateMatch = (pattern: RegExp): string | undefined => pattern.exec(line.slice(columns / 2))?.[0];
      const rest = lateMatch(/(?<= )[^ ]*$/) ?? lateMatch(/(?<=[.,(_/-])[^.,(_/-]*$/) ?? '';
      lines.push(line.slice(0, line.length - rest.length).trimEnd());
      line = rest;
    }
    line += segment;
  }
  lines.push(line);
  return lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES - 1), `${lines[MAX_LINES - 1]}…`] : lines;
}
