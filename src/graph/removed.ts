import type { Graph, GraphEdge } from './graph.ts';

/** The graph after a change, with the steps that the change removed drawn where they were. */
export function withRemovedSteps(after: Graph, before: Graph): Graph {
  const nodes = new Map(after.nodes.map((node) => [node.id, node]));
  const parentsBefore = new Map(before.nodes.map((node) => [node.id, node.parent]));
  const restored = new Set<string | undefined>();
  for (const node of before.nodes) {
    const isScaffold = node.shape === 'point' || node.shape === 'terminal';
    if (nodes.has(node.id) || (isScaffold && !restored.has(node.parent))) continue;
    let { parent } = node;
    while (parent !== undefined && nodes.get(parent)?.shape !== 'group') parent = parentsBefore.get(parent);
    nodes.set(node.id, { ...node, parent });
    restored.add(node.id);
  }
  const isLost = ({ from, to }: GraphEdge): boolean =>
    (restored.has(from) || restored.has(to)) &&
    nodes.has(from) &&
    nodes.has(to) &&
    nodes.get(from)?.parent === nodes.get(to)?.parent;
  const lost = before.edges.filter(isLost).map((edge): GraphEdge => ({ ...edge, kind: 'removed' }));
  return { ...after, nodes: [...nodes.values()], edges: [...after.edges, ...lost] };
}
