// Renders a graph as a standalone SVG file.
import { drawEdge, drawNode, roundCoordinate, type SvgContent, svgElement, svgText } from './draw.ts';
import type { Graph } from './graph.ts';
import { toSingleLine } from './graph.ts';
import { layoutOf } from './layout.ts';
import { METRICS, maxTextWidth, wrapText } from './measure.ts';
import { GRAPH_CSS } from './theme.ts';

const MARGIN = 28;

/**
 * The SVG has no scripts, links or fonts, and follows the viewer's light or dark theme. Each step's element has a
 * `data-step` attribute.
 */
export function toSvg(graph: Graph): string {
  const layout = layoutOf(graph);
  const title = toSingleLine(`${graph.kind} ${graph.name}`);
  const descriptionLines = graph.description
    ? wrapText(graph.description, Math.max(56, layout.width / METRICS.text.characterWidth))
    : [];
  const inner = Math.max(
    layout.width,
    maxTextWidth([title]) * 9.7,
    maxTextWidth(descriptionLines) * METRICS.text.characterWidth,
  );
  const top = MARGIN + 40 + descriptionLines.length * METRICS.line;
  const [width, height] = [Math.ceil(inner + 2 * MARGIN), Math.ceil(top + layout.height + MARGIN)];
  const left = Math.round((width - layout.width) / 2);
  const root = { xmlns: 'http://www.w3.org/2000/svg', class: 'tenon', role: 'img', 'font-size': METRICS.text.size };
  const svg = svgElement('svg', { ...root, width, height, viewBox: `0 0 ${width} ${height}` }, [
    svgElement('title', {}, [title]),
    svgElement('style', {}, [GRAPH_CSS]),
    svgElement('rect', { class: 'page', width, height, rx: 12 }),
    svgText(title, { x: MARGIN, y: MARGIN + 12, 'font-size': 16, 'font-weight': 700 }),
    ...descriptionLines.map((line, index) =>
      svgText(line, { class: 'key', x: MARGIN, y: MARGIN + 34 + index * METRICS.line }),
    ),
    svgElement('g', { transform: `translate(${left} ${top})` }, [
      ...layout.nodes.map(drawNode),
      ...layout.edges.map(drawEdge),
    ]),
  ]);
  return `${markupOf(svg)}\n`;
}

function markupOf(content: SvgContent): string {
  if (typeof content === 'string') return escapeXml(content);
  const { name, attributes, children } = content;
  const pairs = Object.entries(attributes).map(
    ([key, value]) => ` ${key}="${typeof value === 'number' ? roundCoordinate(value) : escapeXml(value)}"`,
  );
  const parts = name === 'style' ? children : children.map(markupOf);
  const inner = parts.length > 1 ? `\n${parts.filter(Boolean).join('\n')}\n` : parts[0];
  return inner === undefined ? `<${name}${pairs.join('')}/>` : `<${name}${pairs.join('')}>${inner}</${name}>`;
}

function escapeXml(content: string): string {
  return content.replace(/[&<>"\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}
