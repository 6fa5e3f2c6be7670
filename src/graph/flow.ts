// Builds the control-flow graph of a routine: its steps are the nodes, and the edges show what can run next.
import { showExpr } from '../expr/show.ts';
import type { Expr } from '../expr/tree.ts';
import { assertNever } from '../expr/value.ts';
import { type AgentAction, isHandoff, judgeOf } from '../plan/agent.ts';
import {
  type Block,
  hasAnyModifier,
  SKILL_ATTEMPT_ID,
  SKILL_STEPS_ID,
  type Step,
  type StepAction,
} from '../plan/step.ts';
import { stepsOfAction } from '../plan/walk.ts';
import { stepDetails } from './details.ts';
import type { Graph, GraphNode } from './graph.ts';

/** The graph that is being built. New nodes are added to the group `parent`. */
interface GraphBuilder extends Pick<Graph, 'nodes' | 'edges'> {
  parent?: string;
}

/** The ids of the nodes that the next step follows. The list is empty after a `return`. */
type Exits = string[];

export function flowGraph(body: Block): Pick<Graph, 'nodes' | 'edges'> {
  const builder: GraphBuilder = { nodes: [], edges: [] };
  const exits = addBlock(builder, body, [addTerminal(builder, 'start')]);
  if (exits.length > 0) connect(builder, exits, addTerminal(builder, 'end'));
  return builder;
}

function addBlock(builder: GraphBuilder, block: Block, entries: Exits): Exits {
  let exits = entries;
  for (const step of block.steps) {
    connect(builder, exits, step.id);
    exits = addStep(builder, step);
  }
  if (!block.finally?.length) return exits;
  const [title, when] =
    builder.parent === SKILL_ATTEMPT_ID ? ['rollback', 'if it fails'] : ['finally', 'however it ends'];
  const id = addNode(builder, { id: `${builder.parent ?? ''}#finally`, shape: 'group', kind: 'finally', title });
  connect(builder, exits.length > 0 ? exits : block.steps.slice(-1).map((step) => step.id), id, when);
  addBlock({ ...builder, parent: id }, { steps: block.finally }, []);
  return exits.length > 0 ? [id] : [];
}

/** Whether a step may finish without running its action, so that the run goes on even if the action always returns. */
const maySkipAction = hasAnyModifier({
  disabled: true,
  if: true,
  forEach: true,
  lock: false,
  fallback: false,
  repeat: false,
  retry: false,
  timeout: false,
  expect: false,
  undo: false,
  message: false,
  after: false,
  weight: false,
  next: false,
});

function addStep(builder: GraphBuilder, step: Step): Exits {
  const { id, action, fallback, undo, disabled } = step;
  addNode(builder, {
    id,
    shape: stepsOfAction(action).length > 0 ? 'group' : 'card',
    title: id,
    details: stepDetails(step),
    step: id,
    ...(action.kind === 'call' ? { kind: action.target.kind, target: action.target } : { kind: action.kind }),
    ...(disabled && { disabled }),
  });
  const canContinue = addInside({ ...builder, parent: id }, action);
  const exits = canContinue || maySkipAction(step) ? [id] : [];
  if (fallback) {
    const label = `on ${fallback.errors?.join(', ') ?? 'error'}`;
    builder.edges.push({ from: id, to: fallback.step.id, kind: 'fallback', label });
    exits.push(...addStep(builder, fallback.step));
  }
  if (undo) {
    builder.edges.push({ from: id, to: undo.id, kind: 'undo', label: 'undo' });
    addStep(builder, undo);
  }
  return exits;
}

/** Adds the steps inside an action, and returns whether the run can continue after the action. */
function addInside(builder: GraphBuilder, action: StepAction): boolean {
  switch (action.kind) {
    case 'steps':
      return addBlock(builder, action, []).length > 0 || builder.parent === SKILL_STEPS_ID;
    case 'agent':
      addAgent(builder, action);
      return true;
    case 'parallel':
      addParallel(builder, action.steps);
      return true;
    case 'switch': {
      const labels = choiceLabels(action.steps);
      const arms = action.steps.map(({ if: _onTheEdge, ...arm }) => arm);
      return addArms(builder, arms, labels) || action.steps.every((arm) => arm.if || arm.disabled);
    }
    case 'split':
      return addArms(builder, action.steps, shareLabels(action.steps));
    case 'states':
      return addStates(builder, action.steps);
    case 'return':
      return false;
    case 'call':
    case 'value':
    case 'approval':
    case 'wait':
    case 'say':
    case 'sleep':
    case 'check':
      return true;
    default:
      return assertNever(action);
  }
}

function addParallel(builder: GraphBuilder, steps: Step[]): void {
  const fork = addPoint(builder, 'fork');
  const exits = new Map(steps.map((step) => [step.id, addStep(builder, step)]));
  for (const { id, after } of steps) connect(builder, after?.flatMap((other) => exits.get(other) ?? []) ?? [fork], id);
}

function addAgent(builder: GraphBuilder, action: AgentAction): void {
  if (action.steps.length === 0) return;
  const model = addNode(builder, { id: `${builder.parent}#model`, shape: 'card', kind: 'agent', title: action.model });
  for (const step of action.steps) {
    const offer = isHandoff(action, step) ? 'may hand over' : 'may call';
    connect(builder, [model], step.id, step === judgeOf(action) ? `answer, at most ${action.judgeMax}` : offer);
    addStep(builder, step);
  }
}

function addArms(builder: GraphBuilder, arms: Step[], labels: (string | undefined)[]): boolean {
  const fork = addPoint(builder, 'fork');
  const exits = arms.flatMap((arm, index) => {
    connect(builder, [fork], arm.id, labels[index]);
    const armExits = addStep(builder, arm);
    return arm.disabled ? [] : armExits;
  });
  return exits.length > 0;
}

function addStates(builder: GraphBuilder, states: Step[]): boolean {
  const start = addPoint(builder, 'fork');
  if (states[0]) connect(builder, [start], states[0].id);
  const last: Exits = [];
  for (const state of states) {
    const { id, next } = state;
    let exits = addStep(builder, state);
    if (!next) last.push(...exits);
    // A state and its fallback share their transitions. They merge first, so that each transition is drawn once.
    else if (exits.length > 1) exits = [connect(builder, exits, addPoint(builder, 'merge', id))];
    const labels = choiceLabels(next ?? []);
    for (const [index, { to }] of (next ?? []).entries()) connect(builder, exits, to, labels[index]);
  }
  if (last.length > 0) connect(builder, last, addTerminal(builder, 'end'));
  return last.length > 0;
}

/** Labels the arms of a `switch` or a state's transitions. The first match wins, so several conditions are numbered. */
function choiceLabels(choices: { if?: Expr; disabled?: true }[]): (string | undefined)[] {
  const conditions = choices.filter((choice) => choice.if).length;
  return choices.map((choice, index) => {
    if (choice.if) return `${conditions > 1 ? `${index + 1}. ` : ''}if ${showExpr(choice.if)}`;
    if (choice.disabled) return 'never';
    return choices.length > 1 ? 'otherwise' : undefined;
  });
}

function shareLabels(arms: Step[]): string[] {
  const weights = arms.map((arm) => (arm.disabled ? 0 : (arm.weight ?? 0)));
  const total = weights.reduce((sum, weight) => sum + weight, 0) || 1;
  return weights.map((weight) => `${Number(((100 * weight) / total).toPrecision(4))}%`);
}

function addNode({ nodes, parent }: GraphBuilder, node: Omit<GraphNode, 'details'> & Partial<GraphNode>): string {
  nodes.push({ ...node, details: node.details ?? [], ...(parent !== undefined && { parent }) });
  return node.id;
}

function addPoint(builder: GraphBuilder, kind: 'fork' | 'merge', owner = builder.parent): string {
  return addNode(builder, { id: `${owner}#${kind}`, shape: 'point', kind, title: '' });
}

function addTerminal(builder: GraphBuilder, kind: 'start' | 'end'): string {
  return addNode(builder, { id: `${builder.parent ?? ''}#${kind}`, shape: 'terminal', kind, title: kind });
}

function connect({ edges }: GraphBuilder, exits: Exits, to: string, label?: string): string {
  for (const from of exits) edges.push({ from, to, kind: 'flow', ...(label && { label }) });
  return to;
}
