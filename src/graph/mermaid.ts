// Renders a graph as a Mermaid flowchart.
import { groupBy } from '../plan/collections.ts';
import {
  type ChangedSteps,
  type Graph,
  type GraphEdge,
  type GraphNode,
  kindLabel,
  type NodeKind,
  type StepChangeKind,
  toSingleLine,
} from './graph.ts';
import { collapseGraph } from './transform.ts';

/** Mermaid's default limits. Beyond them it shows an error instead of the diagram, and a diagram cannot raise them. */
const MERMAID_LIMITS = { characters: 50_000, edges: 500 };

const ARROWS: Record<GraphEdge['kind'], string> = { flow: '-->', fallback: '-.->', undo: '-.-o', removed: '-.-' };
/** The fills are translucent, so that they suit both light and dark pages. */
const CLASSES: Record<StepChangeKind | 'group' | 'note' | 'faint' | 'point', string> = {
  group: 'fill:#8888880f,stroke:#8c959f',
  note: 'fill:none,stroke:none',
  faint: 'fill:none,stroke:#8c959f,stroke-dasharray:4 4',
  point: 'fill:#8c959f,stroke:#8c959f',
  added: 'fill:#2da44e33,stroke:#2da44e,stroke-width:2px',
  changed: 'fill:#d4a72c33,stroke:#bf8700,stroke-width:2px',
  removed: 'fill:#e5534b26,stroke:#e5534b,stroke-width:2px,stroke-dasharray:4 4',
};
type Class = keyof typeof CLASSES;

/** A flowchart within Mermaid's limits and `maxLength`. A larger graph is collapsed around its changed nodes. */
export function toMermaid(
  graph: Graph,
  changedSteps: ChangedSteps = new Map(),
  maxLength = MERMAID_LIMITS.characters,
): string {
  let shown = graph;
  for (let size = Math.min(graph.nodes.length, MERMAID_LIMITS.edges); ; size = Math.floor(size * 0.8)) {
    const { text, edges } = flowchart(shown, changedSteps);
    const fits = edges <= MERMAID_LIMITS.edges && text.length <= Math.min(maxLength, MERMAID_LIMITS.characters);
    if (fits || size === 0) return text;
    shown = collapseGraph(graph, size, changedSteps);
  }
}

function flowchart(graph: Graph, changedSteps: ChangedSteps): { text: string; edges: number } {
  // Node names are generated, because a step's id may be a Mermaid keyword such as `end` or `style`.
  const names = new Map(graph.nodes.map((node, index) => [node.id, `n${index}`]));
  const parents = new Map(graph.nodes.map((node) => [node.id, node.parent]));
  const children = groupBy(graph.nodes, (node) => node.parent);
  const links = groupBy(graph.edges, (edge) => parents.get(edge.from));
  const classes: [name: string, Class | undefined][] = [];

  // A group's links must come after those of its nested groups, or Mermaid's layout throws on deep nesting.
  const inside = (parent?: string): string[] => [
    ...(children.get(parent) ?? []).flatMap(linesOf),
    ...(links.get(parent) ?? []).map(
      ({ from, to, kind, label }) =>
        `${names.get(from)} ${ARROWS[kind]}${label ? `|"${escapeLabel(label)}"|` : ''} ${names.get(to)}`,
    ),
  ];
  const linesOf = (node: GraphNode): string[] => {
    const [name = '', change, kindText] = [names.get(node.id), changedSteps.get(node.id), kindLabel(node)];
    const title = `<b>${escapeLabel(node.title)}</b>${kindText ? ` · ${kindText}` : ''}${change ? ` <i>(${change})</i>` : ''}`;
    const details = node.details.map(({ key, text }) => `${key} ${escapeLabel(text)}`);
    const first = children.get(node.id)?.[0];
    classes.push([name, change ?? classOf(node)]);
    if (!first) return [name + withShape(node, [title, ...details].join('<br>'))];
    const lines = ['direction TB', ...inside(node.id)];
    // A subgraph's title has room for only one line, so its details go in a borderless node above the first child.
    if (details.length > 0) {
      lines.push(`${name}d["${details.join('<br>')}"] ~~~ ${names.get(first.id)}`);
      classes.push([`${name}d`, 'note']);
    }
    return [`subgraph ${name}["${title}"]`, ...lines.map(indented), 'end'];
  };

  const lines = inside();
  const members = groupBy(classes, ([, style]) => style);
  for (const [style, entries] of members) {
    if (style)
      lines.push(`classDef ${style}Node ${CLASSES[style]}`, `class ${entries.map(([name]) => name)} ${style}Node`);
  }
  const text = `flowchart ${graph.direction === 'down' ? 'TD' : 'LR'}\n${lines.map(indented).join('\n')}\n`;
  return { text, edges: graph.edges.length + (members.get('note')?.length ?? 0) };
}

function indented(line: string): string {
  return `  ${line}`;
}

function classOf({ shape, kind, disabled }: GraphNode): Class | undefined {
  if (disabled || kind === 'omitted') return 'faint';
  return shape === 'group' || shape === 'point' ? shape : undefined;
}

/** The brackets that give a Mermaid node its shape. */
const BRACKETS = { rounded: ['(', ')'], stadium: ['([', '])'], subroutine: ['[[', ']]'], hexagon: ['{{', '}}'] };

const SHAPES: Record<NodeKind, keyof typeof BRACKETS> = {
  start: 'stadium',
  end: 'stadium',
  return: 'stadium',
  skill: 'subroutine',
  workflow: 'subroutine',
  approval: 'hexagon',
  wait: 'hexagon',
  sleep: 'hexagon',
  tool: 'rounded',
  agent: 'rounded',
  say: 'rounded',
  chat: 'rounded',
  value: 'rounded',
  steps: 'rounded',
  parallel: 'rounded',
  switch: 'rounded',
  split: 'rounded',
  states: 'rounded',
  check: 'rounded',
  finally: 'rounded',
  cron: 'rounded',
  webhook: 'rounded',
  fork: 'rounded',
  merge: 'rounded',
  omitted: 'rounded',
};

function withShape({ shape, kind }: GraphNode, label: string): string {
  if (shape === 'point') return '((" "))';
  const [open, close] = BRACKETS[SHAPES[kind]];
  return `${open}"${label}"${close}`;
}

/**
 * Mermaid interprets HTML, Markdown, links, `%%` and `direction TB` even inside quotes. Any character that could start
 * one of these is written as an entity code.
 */
const SPECIAL_CHARACTERS =
  /[^\p{L}\p{M}\p{N} _.,'()=?!/…×%-]|(?<![a-z\d])_|%(?=%)|(?<=%)%|(?<=direction) |(?<=www)\.|(?<=^\d+)[.)](?= |$)|^[-=]/giu;
/**
 * Mermaid looks for formulas, icons, `\n` and its own placeholders (`ﬂ°` and `¶ß`) after it has decoded entities, so
 * these sequences are broken up with an invisible word joiner.
 */
const SPECIAL_AFTER_DECODING = /\$(?=\$)|:(?=fa-)|\\(?=n)|ﬂ(?=°)|¶(?=ß)/g;

function escapeLabel(text: string): string {
  const separated = toSingleLine(text).replace(SPECIAL_AFTER_DECODING, '$&\u2060');
  return separated.replace(SPECIAL_CHARACTERS, (character) => `#${character.codePointAt(0)};`) || ' ';
}
