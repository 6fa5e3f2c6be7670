import type { CallGraph } from '../plan/call-graph.ts';
import { groupBy } from '../plan/collections.ts';
import type { Definition } from '../plan/definition.ts';
import { refKey } from '../plan/reference.ts';
import { definitionDetails } from './details.ts';
import type { Graph, GraphEdge, GraphNode } from './graph.ts';

/** A definition and all that calls it, directly or not. An edge names the steps that make the call. */
export function callerGraph(definition: Definition, calls: CallGraph): Pick<Graph, 'nodes' | 'edges'> {
  const found = new Map([[refKey(definition), definition]]);
  const edges: GraphEdge[] = [];
  // A map's iterator also yields what is added meanwhile.
  for (const [to, callee] of found) {
    for (const { caller } of calls.callsTo(callee)) found.set(refKey(caller), caller);
    for (const [from, made] of groupBy(calls.callsTo(callee), (call) => refKey(call.caller))) {
      edges.push({ from, to, kind: 'flow', label: made.map((call) => call.step.id).join(', ') });
    }
  }
  return { nodes: [...found.values()].map(definitionNode), edges };
}

function definitionNode(definition: Definition): GraphNode {
  const { kind, name } = definition;
  const details = definitionDetails(definition);
  return { id: refKey(definition), shape: 'card', kind, title: name, details, target: { kind, name } };
}
