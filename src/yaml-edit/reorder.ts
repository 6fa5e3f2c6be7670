// Reorders a YAML list by moving the text of each item, with its comments. Empty lines and commas stay where they are.
import { type Alias, isAlias, isMap, type Node, type ParsedNode, visit } from 'yaml';
import { parseYamlDocument } from '../compiler/index.ts';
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
import { writeScalar } from './writer.ts';

/**
 * Returns the file's text with the list reordered. `order` holds the old index of each item, so `[1, 0]` swaps two
 * items. A nested list needs a call of its own.
 */
export function withItemsMoved(text: string, list: YamlItem, order: number[]): string {
  if (!list.node) return text;
  const layout = new YamlLayout(text);
  const spans = layout.memberSpans(list.node);
  const pieces = spans[0]?.flow
    ? flowPieces(text, spans)
    : layout.rangesWithComments(list.node).map((range) => [range]);
  const splices = order.flatMap((from, to) =>
    (pieces[from] ?? []).map(
      (piece, index): Splice => [...((pieces[to] as TextRange[])[index] as TextRange), text.slice(...piece)],
    ),
  );
  return withAnchorsFirst(applySplices(text, splices), list);
}

/**
 * Returns the ranges to move for each item of a list in brackets. Comments move only if every item has its own lines. A
 * comment after the comma is a second range, because the comma stays.
 */
function flowPieces(text: string, spans: MemberSpan[]): TextRange[][] {
  const lineStart = (offset: number): number => text.lastIndexOf('\n', offset) + 1;
  const hasOwnLines = ({ start, end }: MemberSpan): boolean =>
    text.slice(lineStart(start), start).trim() === '' && matchAt(text, end, /[ ,]*[#\r\n]/y) !== '';
  if (!spans.every(hasOwnLines)) return spans.map(({ start, end }) => [[start, end]]);
  return spans.map(({ gapStart, start, end }) => {
    const comma = end + matchAt(text, end, /(?: *,)?/y).length;
    return [
      [startOfCommentsAbove(text, lineStart(start), gapStart), end],
      [comma, comma + matchAt(text, comma, /[^\r\n]*/y).length],
    ];
  });
}

interface NodeWithParent<T> {
  node: T & ParsedNode;
  /** The mapping or list that contains the node. */
  parent: ParsedNode;
}

/**
 * YAML requires an anchor to come before its aliases. If an alias now comes first, this swaps the two, or replaces the
 * alias with its value.
 */
function withAnchorsFirst(text: string, list: YamlItem): string {
  const seen = new Set<string>();
  const earlyAliases = new Map<string, NodeWithParent<Alias>>();
  let swapped: string | undefined;
  visit(parseYamlDocument(text), {
    Node(_key, node, path) {
      const located = { node, parent: path.findLast((above) => 'items' in above) } as NodeWithParent<Node>;
      if (isAlias(node) && !seen.has(node.source) && !earlyAliases.has(node.source))
        earlyAliases.set(node.source, located as NodeWithParent<Alias>);
      if (!node.anchor) return undefined;
      seen.add(node.anchor);
      const alias = earlyAliases.get(node.anchor);
      swapped = alias && swapAliasAndAnchor(text, alias, located, list);
      return alias && visit.BREAK;
    },
  });
  return swapped === undefined ? text : withAnchorsFirst(swapped, list);
}

function swapAliasAndAnchor(
  text: string,
  alias: NodeWithParent<Alias>,
  anchored: NodeWithParent<Node>,
  list: YamlItem,
): string {
  const layout = new YamlLayout(text);
  // Text in block style may mean something else inside brackets, so the value is written anew in flow style.
  const item = isBlock(anchored.parent) && !isBlock(alias.parent) && findAnchor(list, alias.node.source);
  if (item) return applySplices(text, [[...layout.rangeOf(alias.node), toFlowStyle(item)]]);
  const depth = ({ parent }: NodeWithParent<Node>): number =>
    layout.columnOf(layout.rangeOf(parent)[0]) + Number(!isMap(parent)) * 2;
  const [valueStart, end] = layout.rangeOf(anchored.node);
  const start = text.lastIndexOf(`&${alias.node.source}`, valueStart);
  const value = reindent(text.slice(start, end), depth(alias) - depth(anchored));
  return applySplices(text, [
    [...layout.rangeOf(alias.node), value],
    [start, end, `*${alias.node.source}`],
  ]);
}

function findAnchor(item: YamlItem, name: string): YamlItem | undefined {
  if (item.node?.anchor === name) return item;
  return childItems(item)
    .map((item) => findAnchor(item, name))
    .find(Boolean);
}

function toFlowStyle({ value }: YamlItem): string {
  if (Array.isArray(value)) return `[${value.map(toFlowStyle).join(', ')}]`;
  if (!(value instanceof Map)) return writeScalar(value, true);
  return `{ ${[...value].map(([name, item]) => `${writeScalar(name, true)}: ${toFlowStyle(item)}`).join(', ')} }`;
}
