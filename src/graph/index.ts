// Builds the graph of a definition. layout.ts and svg.ts are not exported here, so that only code that draws loads the
// layout library.
import { CallGraph } from '../plan/call-graph.ts';
import { groupBy } from '../plan/collections.ts';
import { chatOf, type Definition, type Routine } from '../plan/definition.ts';
import { refKey } from '../plan/reference.ts';
import { eventSentBy, hookPath, triggersOf } from '../plan/trigger.ts';
import { eventsAwaitedByStep, flattenSteps } from '../plan/walk.ts';
import { chatDetails, definitionDetails, triggerDetails } from './details.ts';
import { flowGraph } from './flow.ts';
import type { Graph, GraphEdge, GraphNode } from './graph.ts';

export type { Graph, GraphEdge, GraphNode } from './graph.ts';
export { toMermaid } from './mermaid.ts';
export { withRemovedSteps } from './transform.ts';

/** The graph of a definition's steps. A tool has no steps, so its graph shows its callers in `catalog`. */
export function graphOf(definition: Definition, catalog: Definition[] = []): Graph {
  const { kind, name, description } = definition;
  const heading = { kind, name, ...(description && { description }) };
  if ('body' in definition)
    return { ...heading, direction: 'down', ...withTriggers(flowGraph(definition.body), definition) };
  return { ...heading, direction: 'right', ...callerGraph(definition, new CallGraph(catalog)) };
}

type Drawing = Pick<Graph, 'nodes' | 'edges'>;

/**
 * Adds a node for the chat and for each trigger. It points to the start, or to the top-level steps that wait for the
 * event that the trigger sends.
 */
function withTriggers(flow: Drawing, routine: Routine): Drawing {
  const nodes: GraphNode[] = [];
  const edges: GraphEdge[] = [];
  const chat = chatOf(routine);
  if (chat) {
    nodes.push({ id: '#chat', shape: 'card', kind: 'chat', title: 'chat', details: chatDetails(chat) });
    edges.push({ from: '#chat', to: '#start', kind: 'flow', label: 'each message' });
  }
  for (const [index, trigger] of triggersOf(routine).entries()) {
    const from = `#trigger${index}`;
    const title = trigger.kind === 'cron' ? trigger.cron : `POST ${hookPath(routine.name)}`;
    nodes.push({ id: from, shape: 'card', kind: trigger.kind, title, details: triggerDetails(trigger) });
    const label = eventSentBy(trigger);
    if (label === undefined) edges.push({ from, to: '#start', kind: 'flow' });
    for (const step of routine.body.steps) {
      const awaited = flattenSteps([step]).flatMap(eventsAwaitedByStep);
      if (awaited.some(({ event }) => event === label)) edges.push({ from, to: step.id, kind: 'flow', label });
    }
  }
  return { nodes: [...nodes, ...flow.nodes], edges: [...edges, ...flow.edges] };
}

/** The graph of a definition and its direct and indirect callers. Each edge is labelled with the calling steps. */
function callerGraph(definition: Definition, calls: CallGraph): Pick<Graph, 'nodes' | 'edges'> {
  const found = new Map([[refKey(definition), definition]]);
  const edges: GraphEdge[] = [];
  // Iterating over a map also visits the entries that are added during the loop.
  for (const [to, callee] of found) {
    for (const { caller } of calls.callsTo(callee)) found.set(refKey(caller), caller);
    for (const [from, callsByCaller] of groupBy(calls.callsTo(callee), (call) => refKey(call.caller))) {
      edges.push({ from, to, kind: 'flow', label: callsByCaller.map((call) => call.step.id).join(', ') });
    }
  }
  return { nodes: [...found.values()].map(definitionNode), edges };
}

function definitionNode(definition: Definition): GraphNode {
  const { kind, name } = definition;
  const details = definitionDetails(definition);
  return { id: refKey(definition), shape: 'card', kind, title: name, details, target: { kind, name } };
}
