// Computes the position and size of every node and edge of a graph.
import { groupBy } from '../plan/collections.ts';
import { UserError } from '../plan/user-error.ts';
import { arrangeBoxes, type Box, type BoxLink, type LayoutPattern, type Point } from './arrange.ts';
import type { Graph, GraphEdge, GraphNode } from './graph.ts';
import { type Caption, measureCaption, measureLabel, type Size } from './measure.ts';

/**
 * A laid-out graph as plain JSON, in pixels from its top left corner. A group comes before its contents, so drawing the
 * nodes in order puts it behind them.
 */
export interface GraphLayout extends Size {
  nodes: PlacedNode[];
  edges: PlacedEdge[];
}

export type PlacedNode = GraphNode & Box & { caption: Caption };

export interface PlacedEdge extends GraphEdge {
  /** A start point, then two control points and an end point for each cubic Bézier curve. */
  curve: Point[];
  caption?: Box & { lines: string[] };
}

/** The maximum number of nodes, and also of edges. */
const LAYOUT_LIMIT = 1000;
/**
 * The maximum number of edges in a group whose paths merge. Each edge may cross every row, so the time is quadratic.
 */
const NETWORK_EDGE_LIMIT = 300;
const GROUP_PADDING = 16;

/** Lays out each group separately, innermost first. The group then counts as one box among its siblings. */
export function layoutOf(graph: Graph): GraphLayout {
  requireAtMost(LAYOUT_LIMIT, graph.nodes, `nodes in ${graph.kind} ${graph.name}`);
  requireAtMost(LAYOUT_LIMIT, graph.edges, `edges in ${graph.kind} ${graph.name}`);
  const nodes = graph.nodes.map((node): PlacedNode => {
    const caption = measureCaption(node);
    return { ...node, x: 0, y: 0, width: caption.width, height: caption.height, caption };
  });
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const nodeOf = (id: string): PlacedNode => byId.get(id) as PlacedNode;
  const edges = graph.edges.map(
    (edge): PlacedEdge => ({
      ...edge,
      curve: [],
      ...(edge.label && { caption: { x: 0, y: 0, ...measureLabel(edge.label) } }),
    }),
  );
  const children = groupBy(nodes, (node) => node.parent);
  const flowEdgesFirst = edges.toSorted((a, b) => Number(a.kind !== 'flow') - Number(b.kind !== 'flow'));
  const innerEdges = groupBy(flowEdgesFirst, (edge) => nodeOf(edge.from).parent);

  const arrangeInside = (parent?: string): Size => {
    const [boxes, groupEdges] = [children.get(parent) ?? [], innerEdges.get(parent) ?? []];
    if (boxes.length === 0) return { width: 0, height: 0 };
    const links = groupEdges.map(
      (edge): BoxLink => ({ from: nodeOf(edge.from), to: nodeOf(edge.to), label: edge.caption, curve: [] }),
    );
    const pattern = patternOf(boxes, groupEdges);
    if (pattern === 'network') requireAtMost(NETWORK_EDGE_LIMIT, groupEdges, `edges in the step ${parent}`);
    const size = graph.direction === 'right' ? arrangeLeftToRight(boxes, links) : arrangeBoxes(boxes, links, pattern);
    for (const [index, edge] of groupEdges.entries()) edge.curve = links[index]?.curve ?? [];
    return size;
  };
  const insets = new Map<PlacedNode, Point>();
  for (const group of nodes.filter((node) => node.shape === 'group').reverse()) {
    const inside = arrangeInside(group.id);
    group.width = Math.max(group.width, inside.width + 2 * GROUP_PADDING);
    insets.set(group, { x: (group.width - inside.width) / 2, y: group.height + GROUP_PADDING });
    group.height += inside.height + 2 * GROUP_PADDING;
  }
  const size = arrangeInside();
  for (const [group, inset] of [...insets].reverse()) {
    const edgePoints = (innerEdges.get(group.id) ?? []).flatMap(({ curve, caption }) =>
      caption ? [...curve, caption] : curve,
    );
    for (const point of [...(children.get(group.id) ?? []), ...edgePoints]) {
      point.x += group.x + inset.x;
      point.y += group.y + inset.y;
    }
  }
  return { ...size, nodes, edges };
}

function patternOf(nodes: GraphNode[], edges: GraphEdge[]): LayoutPattern {
  if (!nodes.some((node) => node.kind === 'fork')) return 'sequence';
  return new Set(edges.map((edge) => edge.to)).size === edges.length ? 'tree' : 'network';
}

/** Lays out from left to right, by swapping x and y before and after a top-to-bottom layout. */
function arrangeLeftToRight(boxes: Box[], links: BoxLink[]): Size {
  const mirror = (): void => {
    for (const box of [...boxes, ...links.flatMap((link) => link.label ?? [])]) {
      Object.assign(box, { x: box.y, y: box.x, width: box.height, height: box.width });
    }
  };
  mirror();
  const { width, height } = arrangeBoxes(boxes, links, 'network');
  mirror();
  for (const link of links) link.curve = link.curve.map(({ x, y }) => ({ x: y, y: x }));
  return { width: height, height: width };
}

function requireAtMost(limit: number, items: unknown[], what: string): void {
  if (items.length <= limit) return;
  throw new UserError(`There are ${items.length} ${what}, and at most ${limit} can be drawn. Use Mermaid or JSON.`);
}
