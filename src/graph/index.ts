// The layout and the SVG are in layout.ts and svg.ts, so that only those who draw load the layout library.

import { CallGraph } from '../plan/calls.ts';
import type { Definition } from '../plan/definition.ts';
import { callersOf } from './callers.ts';
import { flowOf } from './flow.ts';
import type { Graph } from './graph.ts';
import { withTriggers } from './triggers.ts';

export type { Graph, GraphEdge, GraphNode } from './graph.ts';
export { toMermaid } from './mermaid.ts';
export { withRemoved } from './removed.ts';

/** The steps of a definition. One without steps is shown with those of `catalog` that call it. */
export function graphOf(definition: Definition, catalog: Definition[] = []): Graph {
  const { kind, name, description } = definition;
  const heading = { kind, name, ...(description && { description }) };
  if ('body' in definition)
    return { ...heading, direction: 'down', ...withTriggers(flowOf(definition.body), definition) };
  return { ...heading, direction: 'right', ...callersOf(definition, new CallGraph(catalog)) };
}
