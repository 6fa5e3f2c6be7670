import type { Routine } from '../plan/definition.ts';
import { eventSentBy, hookPath, triggersOf } from '../plan/trigger.ts';
import { eventsAwaitedByStep, flattenSteps } from '../plan/walk.ts';
import { triggerDetails } from './details.ts';
import type { Graph, GraphEdge, GraphNode } from './graph.ts';

type Drawing = Pick<Graph, 'nodes' | 'edges'>;

/** Each trigger leads to the start, or to the outermost steps in which its event is awaited. */
export function withTriggers(flow: Drawing, routine: Routine): Drawing {
  const nodes: GraphNode[] = [];
  const edges: GraphEdge[] = [];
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
