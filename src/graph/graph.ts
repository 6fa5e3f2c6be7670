import type { Kind, Ref } from '../plan/reference.ts';
import type { StepAction } from '../plan/step.ts';
import type { Trigger } from '../plan/trigger.ts';

/** A picture of a definition as plain JSON. A node follows its parent, and an edge joins two nodes of one parent. */
export interface Graph extends Ref {
  description?: string;
  direction: 'down' | 'right';
  nodes: GraphNode[];
  edges: GraphEdge[];
}

export interface GraphNode {
  /** A step's node has the step's id. The others have `#` or `:` in theirs, as no step does. */
  id: string;
  /** A `group` holds other nodes. A `point` is where paths part or meet. */
  shape: 'card' | 'group' | 'terminal' | 'point';
  kind: NodeKind;
  title: string;
  details: NodeDetail[];
  parent?: string;
  /** The id of the step that it stands for. */
  step?: string;
  /** The definition that it calls or stands for. */
  target?: Ref;
  disabled?: true;
}

export type NodeKind =
  | Kind
  | Exclude<StepAction['kind'], 'call'>
  | Trigger['kind']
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

export type ChangeMark = 'added' | 'removed' | 'changed';
/** By step id. */
export type ChangeMarks = ReadonlyMap<string, ChangeMark>;

/** Text as a picture shows it: on one line, cut short, and without what XML forbids or what turns a line around. */
export function toSingleLine(text: string, longest = 160): string {
  const line = text.replace(/[\s\p{Cc}\p{Cs}\p{Bidi_Control}\p{Noncharacter_Code_Point}]+/gu, ' ').trim();
  const characters = [...line.slice(0, 2 * longest + 2)];
  return characters.length > longest ? `${characters.slice(0, longest - 1).join('')}…` : line;
}

/** The kind to write beside a title, where neither the title nor the first detail says it. */
export function kindLabel({ kind, shape, step, target }: GraphNode): string | undefined {
  return (step ? shape === 'group' : target) ? kind : undefined;
}
