// Draws laid-out nodes and edges as a tree of SVG elements. The SVG file and the console both render that tree.
import type { Box, Point } from './arrange.ts';
import type { GraphEdge } from './graph.ts';
import { kindLabel, toSingleLine } from './graph.ts';
import type { PlacedEdge, PlacedNode } from './layout.ts';
import { METRICS } from './measure.ts';
import { NODE_STYLES } from './theme.ts';

export interface SvgElement {
  name: string;
  attributes: Attributes;
  children: SvgContent[];
}

/** A child of an element. A string is always text, never markup. */
export type SvgContent = SvgElement | string;
type Attributes = Record<string, string | number>;

const RADIUS = 9;
const LONGEST_TOOLTIP = 2000;
const EDGE_COLOURS: Record<GraphEdge['kind'], string> = {
  flow: 'line',
  fallback: 'red',
  undo: 'purple',
  removed: 'red',
};

export function drawNode(node: PlacedNode): SvgElement {
  const { shape, kind, step, x, y, width, height, disabled, details } = node;
  const stateClass = disabled ? ' disabled' : details.some(({ key }) => key === 'if') ? ' optional' : '';
  const attributes = {
    class: `${shape} ${NODE_STYLES[kind].colour}-hue${stateClass}`,
    ...(step && { 'data-step': step }),
  };
  const placed = { ...attributes, transform: `translate(${roundCoordinate(x)} ${roundCoordinate(y)})` };
  if (shape === 'point')
    return svgElement('g', placed, [svgElement('rect', { class: 'solid', width, height, rx: height / 2 })]);
  if (shape !== 'terminal') return svgElement('g', placed, drawCard(node));
  return svgElement('g', placed, [
    svgElement('rect', { class: 'tint', width, height, rx: height / 2 }),
    svgText(node.title, { x: width / 2, y: height / 2 + 4, 'text-anchor': 'middle', 'font-weight': 600 }),
  ]);
}

function drawCard(node: PlacedNode): SvgContent[] {
  const { width, height, caption, shape, kind, title, details } = node;
  const { padding, indent, line } = METRICS;
  const baseline = (row: number): number => padding + 13 + row * line;
  const [kindText, { icon }] = [kindLabel(node), NODE_STYLES[kind]];
  const titleFont = { 'font-size': METRICS.title.size, 'font-weight': 700 };
  return [
    svgElement('title', {}, [
      [title, ...details.map(({ key, text }) => `${key} ${text}`)]
        .map((one) => toSingleLine(one, LONGEST_TOOLTIP))
        .join('\n'),
    ]),
    svgElement('rect', { class: 'box', width, height, rx: RADIUS }),
    shape === 'group' ? svgElement('rect', { class: 'wash', width, height, rx: RADIUS }) : '',
    shape === 'group'
      ? svgElement('path', { class: 'tint', d: `M0 ${caption.height}h${roundCoordinate(width)}v1H0z` })
      : '',
    svgElement('rect', { class: 'tint', x: 11, y: 9, width: 24, height: 24, rx: 6 }),
    icon ? svgElement('path', { class: 'icon', transform: 'translate(15 13)', d: icon }) : '',
    ...caption.title.map((part, row) => svgText(part, { x: indent, y: baseline(row), ...titleFont })),
    kindText ? svgText(kindText, { class: 'solid', x: width - padding, y: baseline(0), 'text-anchor': 'end' }) : '',
    ...caption.rows.flatMap((row, index) => {
      const y = baseline(caption.title.length + index);
      const key = row.key && svgText(row.key, { class: row.key === 'if' ? 'condition' : 'key', x: indent, y });
      return [key, svgText(row.text, { x: indent + caption.keyWidth, y })];
    }),
  ];
}

export function drawEdge({ kind, curve, caption, label = '' }: PlacedEdge): SvgElement {
  const [start, ...rest] = curve.map(({ x, y }) => `${roundCoordinate(x)} ${roundCoordinate(y)}`);
  return svgElement('g', { class: `${kind} ${EDGE_COLOURS[kind]}-hue` }, [
    ...(caption?.lines.at(-1)?.endsWith('…') ? [svgElement('title', {}, [toSingleLine(label, LONGEST_TOOLTIP)])] : []),
    svgElement('path', { class: 'curve', d: `M${start}C${rest.join(' ')}` }),
    arrowhead(curve),
    ...(caption ? drawLabel(caption) : []),
  ]);
}

function arrowhead(curve: Point[]): SvgElement {
  const [before, tip] = curve.slice(-2) as [Point, Point];
  const angle = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  const transform = `translate(${roundCoordinate(tip.x)} ${roundCoordinate(tip.y)})rotate(${roundCoordinate(angle)})`;
  return svgElement('path', { class: 'solid', transform, d: 'M0 0-7-4v8z' });
}

function drawLabel({ x, y, width, height, lines }: Box & { lines: string[] }): SvgElement[] {
  return [
    svgElement('rect', { class: 'label', x, y, width, height, rx: 10 }),
    ...lines.map((line, row) =>
      svgText(line, { x: x + width / 2, y: y + 14.5 + row * METRICS.line, 'text-anchor': 'middle' }),
    ),
  ];
}

export function svgText(content: string, attributes: Attributes): SvgElement {
  return svgElement('text', attributes, [content]);
}

export function svgElement(name: string, attributes: Attributes, children: SvgContent[] = []): SvgElement {
  return { name, attributes, children };
}

export function roundCoordinate(value: number): number {
  return Math.round(value * 10) / 10;
}
