// Moves the items of a list as text, each with its comments. Empty lines and commas stay where they are.
import { type Alias, isAlias, isMap, type Node, type ParsedNode, visit } from 'yaml';
import { parseYamlDocument } from '../compiler/parse/document.ts';
import { applySplices, childItems, type Splice, type YamlItem } from './item.ts';
import {
  isBlock,
  type MemberSpan,
  matchAt,
  reindent,
  startOfCommentsAbove,
  type TextRange,
  YamlLayout,
} from './layout.ts';
import { writeScalar } from './scalar.ts';

/** `order` has, for each position, the index of the item that goes there. Lists inside it need another call. */
export function withItemsMoved(text: string, list: YamlItem, order: number[]): string {
  if (!list.node) return text;
  const layout = new YamlLayout(text);
  const slots = layout.slotsOf(list.node);
  const pieces = slots[0]?.flow ? flowPieces(text, slots) : layout.extentsOf(list.node).map((range) => [range]);
  const splices = order.flatMap((from, to) =>
    (pieces[from] ?? []).map(
      (piece, at): Splice => [...((pieces[to] as TextRange[])[at] as TextRange), text.slice(...piece)],
    ),
  );
  return withAnchorsFirst(applySplices(text, splices), list);
}

/** Comments can move only if each item has its lines to itself. One after the comma is a piece of its own. */
function flowPieces(text: string, slots: MemberSpan[]): TextRange[][] {
  const lineStart = (offset: number): number => text.lastIndexOf('\n', offset) + 1;
  const isAlone = ({ start, end }: MemberSpan): boolean =>
    text.slice(lineStart(start), start).trim() === '' && matchAt(text, end, /[ ,]*[#\r\n]/y) !== '';
  if (!slots.every(isAlone)) return slots.map(({ start, end }) => [[start, end]]);
  return slots.map(({ lead, start, end }) => {
    const comma = end + matchAt(text, end, /(?: *,)?/y).length;
    return [
      [startOfCommentsAbove(text, lineStart(start), lead), end],
      [comma, comma + matchAt(text, comma, /[^\r\n]*/y).length],
    ];
  });
}

interface Written<T> {
  node: T & ParsedNode;
  /** The mapping or list that it is in. */
  parent: ParsedNode;
}

/** An alias that has come before its anchor trades places with it, or else is written out. */
function withAnchorsFirst(text: string, list: YamlItem): string {
  const seen = new Set<string>();
  const early = new Map<string, Written<Alias>>();
  let traded: string | undefined;
  visit(parseYamlDocument(text), {
    Node(_key, node, path) {
      const written = { node, parent: path.findLast((above) => 'items' in above) } as Written<Node>;
      if (isAlias(node) && !seen.has(node.source) && !early.has(node.source))
        early.set(node.source, written as Written<Alias>);
      if (!node.anchor) return undefined;
      seen.add(node.anchor);
      const alias = early.get(node.anchor);
      traded = alias && trade(text, alias, written, list);
      return alias && visit.BREAK;
    },
  });
  return traded === undefined ? text : withAnchorsFirst(traded, list);
}

function trade(text: string, alias: Written<Alias>, anchored: Written<Node>, list: YamlItem): string {
  const layout = new YamlLayout(text);
  // What is written outside brackets may not mean the same inside them.
  const item = isBlock(anchored.parent) && !isBlock(alias.parent) && anchoredIn(list, alias.node.source);
  if (item) return applySplices(text, [[...layout.rangeOf(alias.node), inBrackets(item)]]);
  const depth = ({ parent }: Written<Node>): number =>
    layout.columnOf(layout.rangeOf(parent)[0]) + Number(!isMap(parent)) * 2;
  const [valueStart, end] = layout.rangeOf(anchored.node);
  const start = text.lastIndexOf(`&${alias.node.source}`, valueStart);
  const value = reindent(text.slice(start, end), depth(alias) - depth(anchored));
  return applySplices(text, [
    [...layout.rangeOf(alias.node), value],
    [start, end, `*${alias.node.source}`],
  ]);
}

function anchoredIn(item: YamlItem, name: string): YamlItem | undefined {
  if (item.node?.anchor === name) return item;
  return childItems(item)
    .map((one) => anchoredIn(one, name))
    .find(Boolean);
}

function inBrackets({ value }: YamlItem): string {
  if (Array.isArray(value)) return `[${value.map(inBrackets).join(', ')}]`;
  if (!(value instanceof Map)) return writeScalar(value, true);
  return `{ ${[...value].map(([name, item]) => `${writeScalar(name, true)}: ${inBrackets(item)}`).join(', ')} }`;
}
