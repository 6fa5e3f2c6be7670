// Lays out boxes from top to bottom with dagre, and routes the links between them as curves that avoid the boxes.
import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from '@dagrejs/dagre';
import { groupBy } from '../plan/collections.ts';
import type { Size } from './measure.ts';

export interface Point {
  x: number;
  y: number;
}

/** `x` and `y` are the top left corner. */
export type Box = Point & Size;

export interface BoxLink {
  from: Box;
  to: Box;
  label?: Box;
  /** The layout fills this in: a start point, then two control points and an end point for each cubic Bézier curve. */
  curve: Point[];
}

export type LayoutPattern = keyof typeof PATTERNS;

/**
 * The dagre options for each shape of graph. A sequence stays in one column, with fallbacks and undos on its right.
 * Only a `network`, whose paths split and meet again, may be reordered to reduce crossings.
 */
const PATTERNS = {
  sequence: { ranksep: 36, align: 'UL' },
  tree: { ranksep: 48 },
  network: { ranksep: 60 },
} satisfies Record<string, GraphLabel>;
const ARROW_LENGTH = 7;
const LOOP_WIDTH = 26;
/** The minimum distance from a link's end to a corner of the box and to the next end. */
const CLEARANCE = 18;

/** Sets the position of each box and label and the curve of each link, and returns the size of the whole. */
export function arrangeBoxes(boxes: Box[], links: BoxLink[], pattern: LayoutPattern): Size {
  const names = new Map(boxes.map((box, index) => [box, `n${index}`]));
  const nameOf = (box: Box): string => names.get(box) ?? '';
  const loops = groupBy(
    links.filter((link) => link.from === link.to),
    (link) => link.from,
  );
  const betweenBoxes = links.filter((link) => link.from !== link.to);
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ ...PATTERNS[pattern], nodesep: 28, edgesep: 22, rankalign: 'top' });
  for (const box of boxes) graph.setNode(nameOf(box), sizeWithLoops(box, loops.get(box) ?? []));
  const routes = betweenBoxes.map(({ from, to, label }, index) => {
    const route: EdgeLabel = { width: label?.width ?? 0, height: label?.height ?? 0, labelpos: 'c' };
    graph.setEdge(nameOf(from), nameOf(to), route, `e${index}`);
    return route;
  });
  // With `useDynamic`, the previous layout would influence this one.
  layout(graph, { useDynamic: false, disableOptimalOrderHeuristic: pattern !== 'network' });

  // Maps the top of each row of boxes or labels to the bottom of its tallest member.
  const rows = new Map<number, number>();
  const place = (box: Box, { x = 0, y = 0, width = 0, height = 0 }: Partial<Box>): void => {
    Object.assign(box, { x: x - width / 2, y: y - height / 2 });
    rows.set(box.y, Math.max(rows.get(box.y) ?? 0, box.y + height));
  };
  for (const box of boxes) place(box, graph.node(nameOf(box)));
  for (const [index, { label }] of betweenBoxes.entries()) if (label) place(label, routes[index] ?? {});
  const paths = betweenBoxes.map((link, index) => pathOf(link, routes[index]?.points?.slice(1, -1) ?? [], rows));
  spreadEnds(paths.flatMap((path) => path.ends));
  for (const { link, points } of paths) link.curve = smooth(points());
  for (const [box, ofBox] of loops) drawLoops(box, ofBox);
  const { width = 0, height = 0 } = graph.graph();
  return { width, height };
}

/** Where a link meets the top or the bottom of a box. */
interface LinkEnd extends Point {
  box: Box;
}

/**
 * The route of a link through dagre's bend points. `points` is a function because `spreadEnds` moves the ends later.
 */
function pathOf(
  link: BoxLink,
  bends: Point[],
  rows: Map<number, number>,
): { link: BoxLink; ends: LinkEnd[]; points(): Point[] } {
  const [upper, lower] = link.from.y < link.to.y ? [link.from, link.to] : [link.to, link.from];
  const downward = upper === link.from ? bends : bends.toReversed();
  // A link runs straight through each row, and turns only between rows.
  const middle = downward.flatMap(({ x, y }) => {
    const top = link.label && y === link.label.y + link.label.height / 2 ? link.label.y : y;
    const bottom = rows.get(top);
    return bottom === undefined
      ? []
      : [
          { x, y: top },
          { x, y: bottom },
        ];
  });
  const start = { box: upper, x: (middle[0] ?? downward[0])?.x ?? 0, y: upper.y + upper.height };
  const end = { box: lower, x: (middle.at(-1) ?? downward.at(-1))?.x ?? 0, y: lower.y };
  const points = (): Point[] => {
    const rowEnd = rows.get(upper.y) ?? start.y;
    // The last segment is straight, to make room for the arrowhead.
    const all =
      upper === link.from
        ? [start, { x: start.x, y: rowEnd }, ...middle, { x: end.x, y: end.y - ARROW_LENGTH }, end]
        : [end, ...middle.toReversed(), { x: start.x, y: Math.max(rowEnd, start.y + ARROW_LENGTH) }, start];
    return all.map(({ x, y }) => ({ x, y }));
  };
  return { link, ends: [start, end], points };
}

/** Moves each link's end to the nearest free position on the side of its box. */
function spreadEnds(ends: LinkEnd[]): void {
  for (const [box, ofBox] of groupBy(ends, (end) => end.box)) {
    const margin = box.width < CLEARANCE ? box.width / 2 : Math.min(CLEARANCE, box.width / 4);
    for (const side of groupBy(ofBox, (end) => end.y).values()) {
      const gap = Math.min(CLEARANCE, (box.width - 2 * margin) / side.length);
      let minX = box.x + margin;
      for (const [index, end] of side.sort((a, b) => a.x - b.x).entries()) {
        const maxX = box.x + box.width - margin - gap * (side.length - 1 - index);
        const isBeside = end.x < box.x || end.x > box.x + box.width;
        end.x = Math.min(maxX, Math.max(minX, side.length === 1 && isBeside ? box.x + box.width / 2 : end.x));
        minX = end.x + gap;
      }
    }
  }
}

/** Joins points with S-shaped cubic curves that leave and arrive vertically. */
function smooth(points: Point[]): Point[] {
  return points.flatMap((point, index) => {
    const before = points[index - 1];
    if (!before) return [point];
    if (before.y === point.y) return [];
    const y = (before.y + point.y) / 2;
    return [{ x: before.x, y }, { x: point.x, y }, point];
  });
}

const loopHeight = ({ label }: BoxLink): number => (label?.height ?? 0) + CLEARANCE;

/** The size of a box together with its links to itself, which are drawn on its right. */
function sizeWithLoops({ width, height }: Box, loops: BoxLink[]): NodeLabel {
  const extraWidth = Math.max(0, ...loops.map(({ label }) => LOOP_WIDTH + (label?.width ?? 0)));
  return {
    width: width + extraWidth,
    height: Math.max(
      height,
      loops.reduce((sum, loop) => sum + loopHeight(loop), 0),
    ),
  };
}

function drawLoops(box: Box, loops: BoxLink[]): void {
  const x = box.x + box.width;
  const share = box.height / loops.length;
  let labelTop =
    box.y + (sizeWithLoops(box, loops).height - loops.reduce((sum, loop) => sum + loopHeight(loop), 0)) / 2;
  for (const [index, loop] of loops.entries()) {
    const y = box.y + share * (index + 0.5);
    const half = Math.min(12, share / 3);
    loop.curve = [
      { x, y: y - half },
      { x: x + LOOP_WIDTH + 4, y: y - half },
      { x: x + LOOP_WIDTH + 4, y: y + half },
      { x, y: y + half },
    ];
    if (loop.label) Object.assign(loop.label, { x: x + LOOP_WIDTH, y: labelTop + CLEARANCE / 2 });
    labelTop += loopHeight(loop);
  }
}
