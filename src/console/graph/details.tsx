import type { VNode } from 'preact';
import type { Graph, GraphEdge, GraphNode, NodeDetail } from '../../graph/graph.ts';
import { EscapedText } from '../components/value.tsx';
import { definitionHref } from '../routing.ts';

interface DetailsProps {
  graph: Graph;
  node: GraphNode;
  release?: string;
  onClose(): void;
}

/** The id of the node in whose definition the label of an edge is written: an arm, or else where the edge starts. */
export function labelOwnerId({ from, to }: GraphEdge): string {
  return from.endsWith('#fork') ? to : from.replace(/#merge$/, '');
}

/** A node and the labels of its edges, with no text cut short. */
export function NodeDetails({ graph, node, release, onClose }: DetailsProps): VNode {
  const { id, title, kind, target, details } = node;
  const titleOf = (other: string): string => graph.nodes.find((each) => each.id === other)?.title ?? other;
  const labels = graph.edges.flatMap((edge): NodeDetail[] => {
    if (!edge.label || labelOwnerId(edge) !== id) return [];
    return [{ key: edge.from.endsWith('#fork') ? 'chosen' : `to ${titleOf(edge.to)}`, text: edge.label }];
  });
  return (
    <section class="details" aria-label={`Details of ${title}`}>
      <div class="row">
        <h3>{title}</h3>
        {target && <a href={definitionHref(target, release)}>Open {target.name}</a>}
        <button type="button" class="quiet small" onClick={onClose}>
          Close
        </button>
      </div>
      <dl class="pairs">
        {[...(details.length > 0 ? details : [{ key: 'kind', text: kind }]), ...labels].map(({ key, text }, at) => (
          <div key={at}>
            <dt>{key}</dt>
            <dd class="mono">
              <EscapedText>{text}</EscapedText>
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
