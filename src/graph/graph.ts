// The data types of a definition's graph, and the text helpers that all of its renderers share.
import type { Kind, Ref } from '../plan/reference.ts';
import type { StepAction } from '../plan/step.ts';
import type { Trigger } from '../plan/trigger.ts';

/**
 * A diagram of a definition as plain JSON. A node comes after its parent, and an edge joins two nodes with the same
 * parent.
 */
export interface Graph extends Ref {
  description?: string;
  direction: 'down' | 'right';
  nodes: GraphNode[];
  edges: GraphEdge[];
}

export interface GraphNode {
  /** A step's node has the step's id. Other nodes have `#` or `:` in their ids, which a step's id never has. */
  id: string;
  /** A `group` contains other nodes. A `point` is where paths split or merge. */
  shape: 'card' | 'group' | 'terminal' | 'point';
  kind: NodeKind;
  title: string;
  details: NodeDetail[];
  parent?: string;
  /** The id of the step that the node represents. */
  step?: string;
  /** The definition that the node calls or represents. */
  target?: Ref;
  disabled?: true;
}

export type NodeKind =
  | Kind
  | Exclude<StepAction['kind'], 'call'>
  | Trigger['kind']
  | 'chat'
  | 'finally'
  | 'start'
  | 'end'
  | 'fork'
  | 'merge'
  | 'omitted';

/** One line about a node, such as `timeout` and `30s`. */
export interface NodeDetail {
  key: string;
  text: string;
}

export interface GraphEdge {
  from: string;
  to: string;
  kind: 'flow' | 'fallback' | 'undo' | 'removed';
  label?: string;
}

export type StepChangeKind = 'added' | 'removed' | 'changed';
/** How each step has changed between two versions, by step id. */
export type ChangedSteps = ReadonlyMap<string, StepChangeKind>;

/**
 * Prepares text for a diagram: puts it on one line, truncates it, and removes the characters that XML forbids or that
 * change the text's direction.
 */
export function toSingleLine(text: string, longest = 160): string {
  const line = text.replace(/[\s\p{Cc}\p{Cs}\p{Bidi_Control}\p{Noncharacter_Code_Point}]+/gu, ' ').trim();
  const characters = [...line.slice(0, 2 * longest + 2)];
  return characters.length > longest ? `${characters.slice(0, longest - 1).join('')}…` : line;
}

/** The kind to show beside a node's title, if neither the title nor the first detail already says it. */
export function kindLabel({ kind, shape, step, target }: GraphNode): string | undefined {
  return (step ? shape === 'group' : target) ? kind : undefined;
}
