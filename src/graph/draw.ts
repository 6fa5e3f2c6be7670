// Nodes and edges as SVG elements, for a file and for the console alike.
import type { Box, Point } from './arrange.ts';
import type { GraphEdge } from './graph.ts';
import type { PlacedEdge, PlacedNode } from './layout.ts';
import { LOOKS } from './look.ts';
import { METRICS } from './measure.ts';
import { brief, kindNote } from './text.ts';

export interface Figure {
  name: string;
  attributes: Attributes;
  children: Content[];
}

/** A string is text, never markup. */
export type Content = Figure | string;
type Attributes = Record<string, string | number>;

const RADIUS = 9;
const LONGEST_TOOLTIP = 2000;
const EDGE_COLOURS: Record<GraphEdge['kind'], string> = {
  flow: 'line',
  fallback: 'red',
  undo: 'purple',
  removed: 'red',
};

export function drawNode(node: PlacedNode): Figure {
  const { shape, kind, step, x, y, width, height, disabled, details } = node;
  const manner = disabled ? ' disabled' : details.some(({ key }) => key === 'if') ? ' optional' : '';
  const attributes = { class: `${shape} ${LOOKS[kind].colour}-hue${manner}`, ...(step && { 'data-step': step }) };
  const placed = { ...attributes, transform: `translate(${rounded(x)} ${rounded(y)})` };
  if (shape === 'point')
    return element('g', placed, [element('rect', { class: 'solid', width, height, rx: height / 2 })]);
  if (shape !== 'terminal') return element('g', placed, drawCard(node));
  return element('g', placed, [
    element('rect', { class: 'tint', width, height, rx: height / 2 }),
    text(node.title, { x: width / 2, y: height / 2 + 4, 'text-anchor': 'middle', 'font-weight': 600 }),
  ]);
}

function drawCard(node: PlacedNode): Content[] {
  const { width, height, caption, shape, kind, title, details } = node;
  const { padding, indent, line } = METRICS;
  const baseline = (row: number): number => padding + 13 + row * line;
  const [note, { icon }] = [kindNote(node), LOOKS[kind]];
  const titleFont = { 'font-size': METRICS.title.size, 'font-weight': 700 };
  return [
    element('title', {}, [
      [title, ...details.map(({ key, text }) => `${key} ${text}`)].map((one) => brief(one, LONGEST_TOOLTIP)).join('\n'),
    ]),
    element('rect', { class: 'box', width, height, rx: RADIUS }),
    shape === 'group' ? element('rect', { class: 'wash', width, height, rx: RADIUS }) : '',
    shape === 'group' ? element('path', { class: 'tint', d: `M0 ${caption.height}h${rounded(width)}v1H0z` }) : '',
    element('rect', { class: 'tint', x: 11, y: 9, width: 24, height: 24, rx: 6 }),
    icon ? element('path', { class: 'icon', transform: 'translate(15 13)', d: icon }) : '',
    ...caption.title.map((part, row) => text(part, { x: indent, y: baseline(row), ...titleFont })),
    note ? text(note, { class: 'solid', x: width - padding, y: baseline(0), 'text-anchor': 'end' }) : '',
    ...caption.rows.flatMap((row, index) => {
      const y = baseline(caption.title.length + index);
      const key = row.key && text(row.key, { class: row.key === 'if' ? 'condition' : 'key', x: indent, y });
      return [key, text(row.text, { x: indent + caption.keyWidth, y })];
    }),
  ];
}

export function drawEdge({ kind, curve, caption, label = '' }: PlacedEdge): Figure {
  const [start, ...rest] = curve.map(({ x, y }) => `${rounded(x)} ${rounded(y)}`);
  return element('g', { class: `${kind} ${EDGE_COLOURS[kind]}-hue` }, [
    ...(caption?.lines.at(-1)?.endsWith('…') ? [element('title', {}, [brief(label, LONGEST_TOOLTIP)])] : []),
    element('path', { class: 'curve', d: `M${start}C${rest.join(' ')}` }),
    arrowhead(curve),
    ...(caption ? drawLabel(caption) : []),
  ]);
}

function arrowhead(curve: Point[]): Figure {
  const [before, tip] = curve.slice(-2) as [Point, Point];
  const angle = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  const transform = `translate(${rounded(tip.x)} ${rounded(tip.y)})rotate(${rounded(angle)})`;
  return element('path', { class: 'solid', transform, d: 'M0 0-7-4v8z' });
}

function drawLabel({ x, y, width, height, lines }: Box & { lines: string[] }): Figure[] {
  return [
    element('rect', { class: 'label', x, y, width, height, rx: 10 }),
    ...lines.map((line, row) =>
      text(line, { x: x + width / 2, y: y + 14.5 + row * METRICS.line, 'text-anchor': 'middle' }),
    ),
  ];
}

export function text(content: string, attributes: Attributes): Figure {
  return element('text', attributes, [content]);
}

export function element(name: string, attributes: Attributes, children: Content[] = []): Figure {
  return { name, attributes, children };
}

export function rounded(value: number): number {
  return Math.round(value * 10) / 10;
}
