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

/** What the analyses need to know about a kind of node. */
interface NodeTraits {
  /**
   * An action can have an effect or fail on its own. A passive action only tests or shows a value, and does not wait.
   * A region controls how the nodes inside it run. The actions `agent` and `states` contain nodes too.
   */
  role: 'action' | 'passive action' | 'region';
  /** Inside it, a node that is written later can run before one that is written earlier. */
  isUnordered?: true;
  /** A term that refers to it depends on whether the actions inside it fail. */
  exposesFailure?: true;
  /** Steps still run after a failure inside it, and may find one of its results missing. */
  continuesAfterFailure?: true;
  /** It exists only together with a cleanup region, whose own actions report that the two were added or removed. */
  hasCleanup?: true;
  /** It holds the steps that clean up after another region. */
  isCleanup?: true;
  /** It keeps writes from overlapping, or helps to undo them. */
  protectsWrites?: true;
  /** It exists only because of its contents, such as a `return` or two branches that write. */
  isImplied?: true;
  /** Messages call it by its kind, as in "the approval `ok`", and not "the step". */
  isNamedByKind?: true;
}

const TRAITS = {
  call: { role: 'action' },
  agent: { role: 'action', isUnordered: true, isNamedByKind: true },
  approval: { role: 'action', isNamedByKind: true },
  wait: { role: 'action', isNamedByKind: true },
  sleep: { role: 'action', isNamedByKind: true },
  return: { role: 'action', isNamedByKind: true },
  states: { role: 'action', isUnordered: true },
  check: { role: 'passive action', isNamedByKind: true },
  schema: { role: 'passive action' },
  reveal: { role: 'passive action' },
  until: { role: 'passive action' },

  if: { role: 'region' },
  for_each: { role: 'region', isUnordered: true },
  repeat: { role: 'region', isUnordered: true },
  split: { role: 'region', isNamedByKind: true },
  parallel: { role: 'region', isUnordered: true, isImplied: true },
  branch: { role: 'region', isImplied: true },
  state: { role: 'region', isNamedByKind: true },
  judge: { role: 'region' },
  routine: { role: 'region', isImplied: true },
  lock: { role: 'region', protectsWrites: true },
  retry: { role: 'region', isUnordered: true, exposesFailure: true },
  timeout: { role: 'region' },

  // These come in pairs. The second of a pair is the handler, which runs depending on how the first ended.
  try: { role: 'region', exposesFailure: true, continuesAfterFailure: true },
  fallback: { role: 'region' },
  undoable: { role: 'region', exposesFailure: true, hasCleanup: true, protectsWrites: true },
  undo: { role: 'region', isCleanup: true, protectsWrites: true },
  finalized: {
    role: 'region',
    exposesFailure: true,
    continuesAfterFailure: true,
    hasCleanup: true,
    protectsWrites: true,
  },
  finally: { role: 'region', isCleanup: true, protectsWrites: true },
  revertible: {
    role: 'region',
    exposesFailure: true,
    continuesAfterFailure: true,
    hasCleanup: true,
    protectsWrites: true,
  },
  rollback: { role: 'region', isCleanup: true, protectsWrites: true },
} satisfies Record<string, NodeTraits>;

export type FlowNodeKind = keyof typeof TRAITS;

/** Every kind of node. A step kind or a modifier that needs a new kind of node adds it here, with its traits. */
export const NODE_TRAITS: Record<FlowNodeKind, NodeTraits> = TRAITS;

/** One action or region. Groups and `value` steps produce no node, and step ids are not compared. */
export interface FlowNode {
  kind: FlowNodeKind;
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
  /** Set if it can stop the run before a write: by a test (`check`) or by asking a person (`approval`). */
  guard?: 'check' | 'approval';
  callsModel?: boolean;
  /** Whether an agent or an expression reads the conversation's earlier messages. */
  readsHistory?: boolean;
  /** Whether it registers an undo, which a later failure would run. */
  registersUndo?: boolean;
}

export interface SaidData {
  value: Term;
  source: FlowSource;
}

/** What a workflow, a skill or an agent does. */
export interface Flow {
  /** The nodes in the order in which they run, each region before its contents. */
  nodes: FlowNode[];
  result: Term;
  /** The data that it sends to the user, which later messages may read in the history. */
  said: SaidData[];
  /** The steps that never run, each with the condition that is always false. */
  disabledSteps: Map<Step, Term>;
}

export function isAction({ kind }: FlowNode): boolean {
  return NODE_TRAITS[kind].role !== 'region';
}

/** Returns the regions around a node, innermost first. */
export function enclosingRegions(node: FlowNode): FlowNode[] {
  const regions: FlowNode[] = [];
  for (let ancestor = node.parent; ancestor; ancestor = ancestor.parent)
    if (!ancestor.isRedundant) regions.push(ancestor);
  return regions;
}

/** Returns all the conditions that must hold for a node to run. */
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
  return NODE_TRAITS[kind].role === 'passive action';
}
