const MAX_NODES_SHOWN = 12;

export interface Cycle<Edge> {
  /** The edge that closes the cycle. */
  edge: Edge;
  /** The cycle as text, such as `a → b → a`. It starts with that edge. */
  route: string;
}

/**
 * Finds the cycles in a graph by depth-first search, one for each back edge. It does not recurse, because a chain can
 * be thousands of nodes long.
 */
export function findCycles<Edge>(
  nodes: Iterable<string>,
  edgesOf: (node: string) => Edge[],
  targetOf: (edge: Edge) => string,
  /** Called for each node after all the nodes that it leads to, unless those are on a cycle with it. */
  onDone?: (node: string) => void,
): Cycle<Edge>[] {
  const cycles: Cycle<Edge>[] = [];
  /** Holds a node's depth while the node is on the stack, and -1 afterwards. */
  const depths = new Map<string, number>();
  const stack: { node: string; edges: Iterator<Edge> }[] = [];
  const enter = (node: string): void => {
    depths.set(node, stack.length);
    stack.push({ node, edges: edgesOf(node).values() });
  };
  for (const start of nodes) {
    if (!depths.has(start)) enter(start);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const { done, value: edge } = top.edges.next();
      if (done) {
        depths.set(top.node, -1);
        stack.pop();
        onDone?.(top.node);
        continue;
      }
      const depth = depths.get(targetOf(edge));
      if (depth === undefined) enter(targetOf(edge));
      else if (depth >= 0) {
        const names = stack.slice(depth, depth + MAX_NODES_SHOWN).map(({ node }) => node);
        const rest = stack.length - depth > MAX_NODES_SHOWN ? ['…', top.node] : [];
        cycles.push({ edge, route: [top.node, ...names, ...rest].join(' → ') });
      }
    }
  }
  return cycles;
}
