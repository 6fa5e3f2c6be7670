// Shows a definition's graph as SVG, with zoom, selection, and the details of the selected node.
import { type ComponentChild, h, type VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { drawEdge, drawNode, type SvgContent } from '../../graph/draw.ts';
import type { Graph, GraphEdge, GraphNode, NodeDetail } from '../../graph/graph.ts';
import { type GraphLayout, layoutOf, type PlacedNode } from '../../graph/layout.ts';
import { METRICS } from '../../graph/measure.ts';
import { UserError } from '../../plan/user-error.ts';
import { ICONS, Icon } from '../components/icon.tsx';
import { EmptyState, type Tone } from '../components/status.tsx';
import { EscapedText } from '../components/value.tsx';
import { definitionHref } from '../routing.ts';
import { useViewport } from './viewport.ts';

const MARGIN = 28;
/** A graph with more steps than this gets a "Go to a step" drop-down. */
const STEP_PICKER_THRESHOLD = 20;

export interface GraphViewProps {
  graph: Graph;
  /** The status of each node, by id. If this is set, steps without a status are dimmed. */
  states?: ReadonlyMap<string, Tone>;
  /** The id of the node that is outlined, and kept in view. */
  selected?: string;
  /** The id of the node to keep in view while none is selected. */
  keptInView?: string;
  /** The release that links to called definitions point to. The default is the active release. */
  release?: string;
  /** Called when a step or a definition is clicked. If that node is already selected, the parent should deselect it. */
  onSelect(node: GraphNode): void;
}

export function GraphView(props: GraphViewProps): VNode {
  const layout = useMemo(() => {
    try {
      return layoutOf(props.graph);
    } catch (error) {
      if (error instanceof UserError) return error;
      throw error;
    }
  }, [props.graph]);
  if (!(layout instanceof UserError)) return <Canvas {...props} layout={layout} />;
  return (
    <EmptyState icon="alert" title="This graph is too large to draw">
      <p>{layout.message}</p>
    </EmptyState>
  );
}

function toPreact(content: SvgContent): ComponentChild {
  return typeof content === 'string' ? content : h(content.name, content.attributes, ...content.children.map(toPreact));
}

function Canvas({
  graph,
  layout,
  states,
  selected,
  keptInView,
  release,
  onSelect,
}: GraphViewProps & { layout: GraphLayout }): VNode {
  const [width, height] = [layout.width + 2 * MARGIN, layout.height + 2 * MARGIN];
  const nodeOf = (id?: string): PlacedNode | undefined => layout.nodes.find((node) => node.id === id);
  const first = nodeOf('#start') ?? layout.nodes[0];
  const { frame, scale, zoom, fit, show } = useViewport({ width, height }, first);
  const container = useRef<HTMLDivElement>(null);
  const clickedNode = useRef<PlacedNode | undefined>(undefined);
  // Nodes such as triggers and models show their details too, but that selection is not reported to the parent.
  const [inspected, setInspected] = useState<string>();
  // Preact skips an element that is identical to last time, so memoizing keeps state changes from redrawing every node.
  const cards = useMemo(() => layout.nodes.map((node) => toPreact(drawNode(node))), [layout]);
  const edges = useMemo(
    () =>
      layout.edges.map((edge, index) => (
        <g key={index} data-owner={labelOwnerId(edge)}>
          {toPreact(drawEdge(edge))}
        </g>
      )),
    [layout],
  );
  const steps = layout.nodes.filter((node) => node.step);
  const chosen = nodeOf(inspected ?? selected);
  useEffect(() => setInspected(undefined), [selected]);
  useEffect(() => {
    const node = chosen ?? nodeOf(keptInView);
    if (node) show(node);
    // On a phone, the details would open below the screen. Scroll only for a click in the graph: a selection made
    // elsewhere must not move the page.
    if (chosen && chosen === clickedNode.current) container.current?.scrollIntoView({ block: 'nearest' });
    clickedNode.current = undefined;
  }, [chosen?.id ?? keptInView, chosen === undefined]);

  function choose(node: PlacedNode): void {
    clickedNode.current = node;
    const isReportedToParent = Boolean(node.step || node.target);
    setInspected(isReportedToParent || node === chosen ? undefined : node.id);
    if (isReportedToParent && (node.id !== selected || node === chosen)) onSelect(node);
  }

  function chooseNodeOfLabel({ target }: MouseEvent): void {
    const node = nodeOf((target as Element).closest<SVGElement>('[data-owner]')?.dataset.owner);
    if (node && node !== chosen) choose(node);
  }

  function renderInteractiveNode(node: PlacedNode, card: ComponentChild): ComponentChild {
    const state = states?.get(node.id);
    const stateClass = state ? `has-state is-${state}` : states ? 'unreached' : '';
    return (
      // biome-ignore lint/a11y/useSemanticElements: SVG has no button element.
      <g
        key={node.id}
        class={`node ${stateClass}`}
        role="button"
        tabindex={0}
        aria-label={state ? `${node.title}, ${state}` : node.title}
        aria-pressed={node === chosen}
        onClick={() => choose(node)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' && event.key !== ' ') return;
          event.preventDefault();
          choose(node);
        }}
      >
        {card}
        {state && (
          <g class="status-marker" transform={`translate(${node.x + node.width - 3} ${node.y + 3})`}>
            <circle r={10} />
            <path d={ICONS[state]} transform="scale(.8)translate(-8 -8)" />
          </g>
        )}
      </g>
    );
  }

  return (
    <div class="graph" ref={container}>
      <div class="controls">
        {steps.length > STEP_PICKER_THRESHOLD && (
          <select
            aria-label="Go to a step"
            value={chosen?.step ? chosen.id : ''}
            onChange={(event) => choose(nodeOf(event.currentTarget.value) as PlacedNode)}
          >
            <option value="" disabled>
              Go to a step
            </option>
            {steps.map(({ id }) => (
              <option key={id}>{id}</option>
            ))}
          </select>
        )}
        <button type="button" class="quiet square" aria-label="Zoom out" onClick={() => zoom(0.8)}>
          <Icon name="minus" />
        </button>
        <output aria-label="Zoom">{Math.round(100 * scale)}%</output>
        <button type="button" class="quiet square" aria-label="Zoom in" onClick={() => zoom(1.25)}>
          <Icon name="plus" />
        </button>
        <button type="button" class="quiet square" aria-label="Fit the whole graph" title="Fit" onClick={fit}>
          <Icon name="fit" />
        </button>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it. */}
      <section class="frame" ref={frame} tabIndex={0} aria-label={`The graph of ${graph.name}`}>
        {/* biome-ignore lint/a11y/noSvgWithoutTitle: the frame names it, and a title would be a tooltip all over it. */}
        <svg
          class="tenon"
          viewBox={`${-MARGIN} ${-MARGIN} ${width} ${height}`}
          style={{ '--width': `${width}px`, '--height': `${height}px` }}
          font-size={METRICS.text.size}
        >
          {layout.nodes.map((node, index) =>
            node.step || node.shape === 'card' ? renderInteractiveNode(node, cards[index]) : cards[index],
          )}
          {/* biome-ignore lint/a11y/noStaticElementInteractions: a label is a short way to its node, which has the keys. */}
          <g class="edges" onClick={chooseNodeOfLabel}>
            {edges}
          </g>
        </svg>
      </section>
      {chosen && <NodeDetails graph={graph} node={chosen} release={release} onClose={() => choose(chosen)} />}
    </div>
  );
}

interface DetailsProps {
  graph: Graph;
  node: GraphNode;
  release?: string;
  onClose(): void;
}

/**
 * The id of the step whose YAML holds an edge's label. For an edge out of a fork that is the branch it leads to, and
 * otherwise the step it starts from.
 */
function labelOwnerId({ from, to }: GraphEdge): string {
  return from.endsWith('#fork') ? to : from.replace(/#merge$/, '');
}

/** Shows a node's details and the labels of its edges in full, since the drawing shortens long text. */
function NodeDetails({ graph, node, release, onClose }: DetailsProps): VNode {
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
        {[...(details.length > 0 ? details : [{ key: 'kind', text: kind }]), ...labels].map(({ key, text }, index) => (
          <div key={index}>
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
