const MAX_NODES_SHOWN = 12;

export interface Cycle<Edge> {
  /** The edge that closes it. */
  edge: Edge;
  /** `a → b → a`, starting with that edge. */
  route: string;
}

/** One cycle for each edge that closes one. It keeps its own stack, since a chain may be thousands long. */
export function findCycles<Edge>(
  nodes: Iterable<string>,
  edgesOf: (node: string) => Edge[],
  targetOf: (edge: Edge) => string,
): Cycle<Edge>[] {
  const cycles: Cycle<Edge>[] = [];
  /** A node's depth while it is on the stack, and -1 once it is done. */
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
