import type { Expr } from '../../../expr/tree.ts';
import type { Definition, Tool } from '../../../plan/definition.ts';
import type { Step } from '../../../plan/step.ts';
import type { Term } from './term.ts';

/** Where a step is written. The steps of an inlined definition stand below the step that calls it. */
export interface FlowSite {
  kind: 'step';
  definition: Definition;
  step: Step;
  parent?: FlowSite;
  isBase: boolean;
}

/** A place that an edit may have touched. `part` is a key of a definition, such as `input` or `result`. */
export type FlowSource =
  FlowSite | { kind: 'var'; name: string } | { kind: 'part'; definition: Definition; part: string };

/** What can act or fail by itself. */
const ACTIONS = [
  'call',
  'agent',
  'approval',
  'check',
  'schema',
  'wait',
  'sleep',
  'return',
  'reveal',
  'states',
  'until',
] as const;

/** What decides how the actions inside it run. `agent` and `states` hold actions too. */
type RegionKind =
  | ('if' | 'for_each' | 'repeat' | 'split' | 'parallel' | 'lane' | 'state' | 'judge' | 'routine')
  | ('lock' | 'retry' | 'timeout')
  // In each pair, the second runs because of how the first ended.
  | ('try' | 'fallback' | 'undoable' | 'undo' | 'finalized' | 'finally' | 'revertible' | 'rollback');

/** One action or region. Groups, `value` steps and the ids of steps leave no node. */
export interface FlowNode {
  kind: (typeof ACTIONS)[number] | RegionKind;
  /** For a call: its target, under the name that the base has for it. */
  key: string;
  site: FlowSite;
  parent?: FlowNode;
  /** Its place in the list of nodes, and that of the first node after all that it holds. */
  index: number;
  end: number;
  /** What it is given, by the key that an author writes. */
  settings: Map<string, NodeSetting>;
  /** For `if`, all that must hold. For a lane of a `parallel`, the lanes that it waits for. */
  conditions: Term[];
  /** Completes "it …" for an `if`. */
  wording?: string;
  /** The error codes that a `try` or a `retry` names, or the one that a check fails with. */
  codes?: string[];
  callee?: Definition;
  /** A call's arguments as a whole. */
  given?: Term;
  powers: Capabilities;
  /** A `reveal` in an inlined callee that both sides have, which is judged in that callee. */
  isKnown?: boolean;
  /** A region that turned out to change nothing, such as a `parallel` whose lanes wait for each other in turn. */
  isVoid?: boolean;
}

export interface NodeSetting {
  value: Term;
  /** As written, for a message. */
  written?: Expr | string;
}

/** What an action can come to do, through all that it calls. */
export interface Capabilities {
  /** The gravest tool that writes, is public, or sends a secret to a host of its caller's choice. */
  writes?: Tool;
  guard?: 'check' | 'approval';
  asksModel?: boolean;
  /** It leaves an undo behind, which a later failure runs. */
  undoes?: boolean;
}

/** What a workflow, a skill or an agent does. */
export interface Flow {
  /** In the order in which they run, each region before what it holds. */
  nodes: FlowNode[];
  result: Term;
  /** The condition of each step that never runs. */
  off: Map<Step, Term>;
}

export function isAction({ kind }: FlowNode): boolean {
  return (ACTIONS as readonly string[]).includes(kind);
}

/** The regions around a node, from the inside out. */
export function enclosingRegions(node: FlowNode): FlowNode[] {
  const regions: FlowNode[] = [];
  for (let at = node.parent; at; at = at.parent) if (!at.isVoid) regions.push(at);
  return regions;
}

export function conditionsOf(node: FlowNode): Term[] {
  return enclosingRegions(node).flatMap(({ kind, conditions }) => (kind === 'if' ? conditions : []));
}

/** The actions that a region holds. */
export function actionsIn(region: FlowNode, nodes: FlowNode[]): FlowNode[] {
  return nodes.slice(region.index + 1, region.end).filter(isAction);
}

/** Whether a model decides when this call is made. */
export function isOffer(node: FlowNode): boolean {
  return node.kind === 'call' && node.parent?.kind === 'agent';
}

/** Whether it only reads or tests, and at once. The order of such actions among themselves means nothing. */
export function isPassive({ kind, powers, callee }: FlowNode): boolean {
  if (kind === 'call') return !powers.writes && powers.guard !== 'approval' && callee?.kind !== 'agent';
  return kind === 'check' || kind === 'schema' || kind === 'reveal' || kind === 'until';
}
