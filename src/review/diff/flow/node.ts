// A flow describes what a routine does, without the names that its author chose. It is a list of nodes. An action node
// does something, such as a call or a check. A region node controls how the nodes inside it run, such as an `if` or a
// `retry`. `diff` finds risks by comparing the flows of two versions, so a rename or a refactoring raises none.
import type { Expr } from '../../../expr/tree.ts';
import type { Definition, Tool } from '../../../plan/definition.ts';
import type { Step } from '../../../plan/step.ts';
import type { Term } from './term.ts';

/**
 * Where a step is written. `parent` is the enclosing step or, at the top of an inlined routine, the step that calls it.
 */
export interface FlowSite {
  kind: 'step';
  definition: Definition;
  step: Step;
  parent?: FlowSite;
  isBase: boolean;
}

/**
 * A place that an edit may have changed: a step, a variable, or a `part` of a definition, such as `input` or `result`.
 */
export type FlowSource =
  FlowSite | { kind: 'var'; name: string } | { kind: 'part'; definition: Definition; part: string };

/** The kinds of node that can have an effect or fail on their own. */
const ACTION_KINDS = [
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

/**
 * The kinds of node that control how the actions inside them run. The actions `agent` and `states` contain nodes too.
 */
type RegionKind =
  | ('if' | 'for_each' | 'repeat' | 'split' | 'parallel' | 'branch' | 'state' | 'judge' | 'routine')
  | ('lock' | 'retry' | 'timeout')
  // These come in pairs. The second of a pair is the handler, which runs depending on how the first ended.
  | ('try' | 'fallback' | 'undoable' | 'undo' | 'finalized' | 'finally' | 'revertible' | 'rollback');

/** One action or region. Groups and `value` steps produce no node, and step ids are not compared. */
export interface FlowNode {
  kind: (typeof ACTION_KINDS)[number] | RegionKind;
  /** For a call, its target, under the name that the target has in the base. */
  key: string;
  site: FlowSite;
  parent?: FlowNode;
  /** The node's index in `Flow.nodes`. */
  index: number;
  /** The index of the first node that is not inside this one. */
  end: number;
  /** The node's settings by their YAML keys, such as `with.to` or `retry.attempts`. */
  settings: Map<string, NodeSetting>;
  /** For an `if`, the conditions that must all hold. For a branch of a `parallel`, the branches that it waits for. */
  conditions: Term[];
  /** For an `if`, a phrase for messages, such as "runs only if `x`". */
  conditionText?: string;
  /** The error codes that a `try` or a `retry` names, or the one that a check fails with. */
  codes?: string[];
  callee?: Definition;
  /** For a call, all its arguments as one term. */
  args?: Term;
  capabilities: Capabilities;
  /** Set for a `reveal` in an inlined callee that both versions have. It is reported in that callee instead. */
  isReportedInCallee?: boolean;
  /** Set for a region that changes nothing, such as a `parallel` whose branches run one after another. */
  isRedundant?: boolean;
}

export interface NodeSetting {
  value: Term;
  /** The setting as it is written, for messages. */
  written?: Expr | string;
}

/** What an action may do, directly or through anything that it calls. */
export interface Capabilities {
  /**
   * The most severe tool reached that counts as a write: it writes, is public, or sends a secret to a host that its
   * caller chooses.
   */
  writes?: Tool;
  guard?: 'check' | 'approval';
  callsModel?: boolean;
  /** Whether it registers an undo, which a later failure would run. */
  registersUndo?: boolean;
}

/** What a workflow, a skill or an agent does. */
export interface Flow {
  /** The nodes in the order in which they run, each region before its contents. */
  nodes: FlowNode[];
  result: Term;
  /** The steps that never run, each with the condition that is always false. */
  disabledSteps: Map<Step, Term>;
}

export function isAction({ kind }: FlowNode): boolean {
  return (ACTION_KINDS as readonly string[]).includes(kind);
}

/** Returns the regions around a node, innermost first. */
export function enclosingRegions(node: FlowNode): FlowNode[] {
  const regions: FlowNode[] = [];
  for (let at = node.parent; at; at = at.parent) if (!at.isRedundant) regions.push(at);
  return regions;
}

export function conditionsOf(node: FlowNode): Term[] {
  return enclosingRegions(node).flatMap(({ kind, conditions }) => (kind === 'if' ? conditions : []));
}

/** Returns the actions inside a region. */
export function actionsIn(region: FlowNode, nodes: FlowNode[]): FlowNode[] {
  return nodes.slice(region.index + 1, region.end).filter(isAction);
}

/** Whether this is a call that an agent offers to its model, so that the model decides when it is made. */
export function isOffer(node: FlowNode): boolean {
  return node.kind === 'call' && node.parent?.kind === 'agent';
}

/**
 * Whether an action only reads or checks, and does not wait. The order of such actions among themselves does not
 * matter.
 */
export function isPassive({ kind, capabilities, callee }: FlowNode): boolean {
  if (kind === 'call') return !capabilities.writes && capabilities.guard !== 'approval' && callee?.kind !== 'agent';
  return kind === 'check' || kind === 'schema' || kind === 'reveal' || kind === 'until';
}
