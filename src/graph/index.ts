// The layout and the SVG are in layout.ts and svg.ts, so that only those who draw load the layout library.

import { CallGraph } from '../plan/call-graph.ts';
import type { Definition } from '../plan/definition.ts';
import { callerGraph } from './callers.ts';
import { flowGraph } from './flow.ts';
import type { Graph } from './graph.ts';
import { withTriggers } from './triggers.ts';

export type { Graph, GraphEdge, GraphNode } from './graph.ts';
export { toMermaid } from './mermaid.ts';
export { withRemovedSteps } from './removed.ts';

/** The steps of a definition. One without steps is shown with those of `catalog` that call it. */
export function graphOf(definition: Definition, catalog: Definition[] = []): Graph {
  const { kind, name, description } = definition;
  const heading = { kind, name, ...(description && { description }) };
  if ('body' in definition)
    return { ...heading, direction: 'down', ...withTriggers(flowGraph(definition.body), definition) };
  return { ...heading, direction: 'right', ...callerGraph(definition, new CallGraph(catalog)) };
}
