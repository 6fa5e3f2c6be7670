import { groupBy } from '../plan/collections.ts';
import {
  type ChangeMark,
  type ChangeMarks,
  type Graph,
  type GraphEdge,
  type GraphNode,
  kindLabel,
  type NodeKind,
  toSingleLine,
} from './graph.ts';
import { collapseGraph } from './transform.ts';

/** Mermaid's defaults, past which it shows an error in place of the picture. A diagram cannot raise them. */
const MERMAID_LIMITS = { characters: 50_000, edges: 500 };

const ARROWS: Record<GraphEdge['kind'], string> = { flow: '-->', fallback: '-.->', undo: '-.-o', removed: '-.-' };
/** The fills let the page show through, so that they suit a light and a dark one. */
const CLASSES: Record<ChangeMark | 'group' | 'note' | 'faint' | 'point', string> = {
  group: 'fill:#8888880f,stroke:#8c959f',
  note: 'fill:none,stroke:none',
  faint: 'fill:none,stroke:#8c959f,stroke-dasharray:4 4',
  point: 'fill:#8c959f,stroke:#8c959f',
  added: 'fill:#2da44e33,stroke:#2da44e,stroke-width:2px',
  changed: 'fill:#d4a72c33,stroke:#bf8700,stroke-width:2px',
  removed: 'fill:#e5534b26,stroke:#e5534b,stroke-width:2px,stroke-dasharray:4 4',
};
type Class = keyof typeof CLASSES;

/** A flowchart within Mermaid's limits and `maxLength`. One that is too large keeps what is marked and folds the rest. */
export function toMermaid(graph: Graph, marks: ChangeMarks = new Map(), maxLength = MERMAID_LIMITS.characters): string {
  let shown = graph;
  for (let size = Math.min(graph.nodes.length, MERMAID_LIMITS.edges); ; size = Math.floor(size * 0.8)) {
    const { text, edges } = flowchart(shown, marks);
    const fits = edges <= MERMAID_LIMITS.edges && text.length <= Math.min(maxLength, MERMAID_LIMITS.characters);
    if (fits || size === 0) return text;
    shown = collapseGraph(graph, size, marks);
  }
}

function flowchart(graph: Graph, marks: ChangeMarks): { text: string; edges: number } {
  // Ids are ours, since a step may be called `end` or `style`.
  const names = new Map(graph.nodes.map((node, index) => [node.id, `n${index}`]));
  const parents = new Map(graph.nodes.map((node) => [node.id, node.parent]));
  const children = groupBy(graph.nodes, (node) => node.parent);
  const links = groupBy(graph.edges, (edge) => parents.get(edge.from));
  const classes: [name: string, Class | undefined][] = [];

  // A group's links come after those of the groups in it: in another order, Mermaid's layout of deep nesting throws.
  const inside = (parent?: string): string[] => [
    ...(children.get(parent) ?? []).flatMap(linesOf),
    ...(links.get(parent) ?? []).map(
      ({ from, to, kind, label }) =>
        `${names.get(from)} ${ARROWS[kind]}${label ? `|"${escapeLabel(label)}"|` : ''} ${names.get(to)}`,
    ),
  ];
  const linesOf = (node: GraphNode): string[] => {
    const [name = '', mark, kindText] = [names.get(node.id), marks.get(node.id), kindLabel(node)];
    const title = `<b>${escapeLabel(node.title)}</b>${kindText ? ` · ${kindText}` : ''}${mark ? ` <i>(${mark})</i>` : ''}`;
    const details = node.details.map(({ key, text }) => `${key} ${escapeLabel(text)}`);
    const first = children.get(node.id)?.[0];
    classes.push([name, mark ?? classOf(node)]);
    if (!first) return [name + withShape(node, [title, ...details].join('<br>'))];
    const lines = ['direction TB', ...inside(node.id)];
    // Mermaid leaves room for one line of title, so the rest goes above the first node, in one without an outline.
    if (details.length > 0) {
      lines.push(`${name}d["${details.join('<br>')}"] ~~~ ${names.get(first.id)}`);
      classes.push([`${name}d`, 'note']);
    }
    return [`subgraph ${name}["${title}"]`, ...lines.map(indented), 'end'];
  };

  const lines = inside();
  const members = groupBy(classes, ([, style]) => style);
  for (const [style, own] of members) {
    if (style) lines.push(`classDef ${style}Node ${CLASSES[style]}`, `class ${own.map(([name]) => name)} ${style}Node`);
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

/** Even between quotes Mermaid reads HTML, Markdown, links, `%%` and `direction TB`: what may start one is written as a code. */
const SPECIAL_CHARACTERS =
  /[^\p{L}\p{M}\p{N} _.,'()=?!/…×%-]|(?<![a-z\d])_|%(?=%)|(?<=%)%|(?<=direction) |(?<=www)\.|(?<=^\d+)[.)](?= |$)|^[-=]/giu;
/** Formulas, icons, `\n` and its own stand-ins it looks for once the codes are resolved: an invisible joiner parts them. */
const SPECIAL_AFTER_DECODING = /\$(?=\$)|:(?=fa-)|\\(?=n)|ﬂ(?=°)|¶(?=ß)/g;

function escapeLabel(text: string): string {
  const separated = toSingleLine(text).replace(SPECIAL_AFTER_DECODING, '$&\u2060');
  return separated.replace(SPECIAL_CHARACTERS, (character) => `#${character.codePointAt(0)};`) || ' ';
}
