// Derives one graph from another: adds the steps that a change removed, or collapses a graph that is too large to show.
import { groupBy } from '../plan/collections.ts';
import type { ChangedSteps, Graph, GraphEdge, GraphNode } from './graph.ts';

/** The graph after a change, with the steps that the change removed drawn where they were. */
export function withRemovedSteps(after: Graph, before: Graph): Graph {
  const nodes = new Map(after.nodes.map((node) => [node.id, node]));
  const parentsBefore = new Map(before.nodes.map((node) => [node.id, node.parent]));
  const restored = new Set<string | undefined>();
  for (const node of before.nodes) {
    const isConnector = node.shape === 'point' || node.shape === 'terminal';
    if (nodes.has(node.id) || (isConnector && !restored.has(node.parent))) continue;
    let { parent } = node;
    while (parent !== undefined && nodes.get(parent)?.shape !== 'group') parent = parentsBefore.get(parent);
    nodes.set(node.id, { ...node, parent });
    restored.add(node.id);
  }
  const isRemoved = ({ from, to }: GraphEdge): boolean =>
    (restored.has(from) || restored.has(to)) &&
    nodes.has(from) &&
    nodes.has(to) &&
    nodes.get(from)?.parent === nodes.get(to)?.parent;
  const removedEdges = before.edges.filter(isRemoved).map((edge): GraphEdge => ({ ...edge, kind: 'removed' }));
  return { ...after, nodes: [...nodes.values()], edges: [...after.edges, ...removedEdges] };
}

/** Reduces a graph to about `size` nodes. Each sequence of omitted siblings becomes one node that shows their count. */
export function collapseGraph(graph: Graph, size: number, changedSteps: ChangedSteps): Graph {
  const kept = nodesToKeep(graph, size, changedSteps);
  const children = groupBy(graph.nodes, (node) => node.parent);
  const count = (node: GraphNode): number =>
    (children.get(node.id) ?? []).reduce((sum, child) => sum + count(child), node.step || node.target ? 1 : 0);
  const nodes: GraphNode[] = [];
  const shownAs = new Map<string, string>();
  const visit = (parent: string | undefined): void => {
    let omittedGroup: { node: GraphNode; count: number } | undefined;
    for (const node of children.get(parent) ?? []) {
      if (kept.has(node.id) || (node.shape === 'terminal' && parent === undefined)) {
        omittedGroup = undefined;
        nodes.push(node);
        shownAs.set(node.id, node.id);
        visit(node.id);
        continue;
      }
      if (!omittedGroup) {
        const id = `${node.id}#omitted`;
        omittedGroup = { node: { id, shape: 'card', kind: 'omitted', title: '', details: [], parent }, count: 0 };
        nodes.push(omittedGroup.node);
      }
      omittedGroup.count += count(node);
      omittedGroup.node.title = omittedGroup.count > 0 ? `${omittedGroup.count} not shown` : '…';
      shownAs.set(node.id, omittedGroup.node.id);
    }
  };
  visit(undefined);

  const edges = new Map<string, GraphEdge>();
  for (const edge of graph.edges) {
    const [from, to] = [shownAs.get(edge.from), shownAs.get(edge.to)];
    if (from === undefined || to === undefined) continue;
    if (from === edge.from && to === edge.to) edges.set(String(edges.size), edge);
    else if (from !== to) edges.set(`${from} ${to}`, { from, to, kind: edge.kind });
  }
  return { ...graph, nodes, edges: [...edges.values()] };
}

/**
 * Chooses the nodes to keep: changed nodes, then their neighbours, then the rest from the outermost in. Each one also
 * keeps the groups that contain it.
 */
function nodesToKeep({ nodes, edges }: Graph, size: number, changedSteps: ChangedSteps): Set<string> {
  const parents = new Map(nodes.map((node) => [node.id, node.parent]));
  const depths = new Map<string | undefined, number>();
  for (const { id, parent } of nodes) depths.set(id, (depths.get(parent) ?? 0) + 1);
  const ids = [...parents.keys()];
  const kept = new Set<string>();
  for (const id of [
    ...ids.filter((one) => changedSteps.has(one)),
    ...edges.flatMap(({ from, to }) => (changedSteps.has(from) || changedSteps.has(to) ? [from, to] : [])),
    ...ids.sort((a, b) => (depths.get(a) ?? 0) - (depths.get(b) ?? 0)),
  ]) {
    if (kept.size >= size) break;
    for (let at: string | undefined = id; at !== undefined; at = parents.get(at)) kept.add(at);
  }
  return kept;
}
