// The steps of a workflow or a skill as nodes, and the ways between them as edges.
import { showExpr } from '../expr/show.ts';
import type { Expr } from '../expr/tree.ts';
import { type AgentAction, judgeOf } from '../plan/agent.ts';
import { SKILL_ATTEMPT_ID, SKILL_STEPS_ID } from '../plan/card.ts';
import type { Block, Step, StepAction } from '../plan/step.ts';
import { stepsOfAction } from '../plan/walk.ts';
import { stepDetails } from './details.ts';
import type { Graph, GraphNode } from './graph.ts';

/** The part of a graph that is being filled, and the group that takes new nodes. */
interface GraphBuilder extends Pick<Graph, 'nodes' | 'edges'> {
  parent?: string;
}

/** The nodes that the run goes on from. There are none after a `return`. */
type Exits = string[];

export function flowGraph(body: Block): Pick<Graph, 'nodes' | 'edges'> {
  const sheet: GraphBuilder = { nodes: [], edges: [] };
  const exits = addBlock(sheet, body, [addTerminal(sheet, 'start')]);
  if (exits.length > 0) connect(sheet, exits, addTerminal(sheet, 'end'));
  return sheet;
}

function addBlock(sheet: GraphBuilder, block: Block, entries: Exits): Exits {
  let exits = entries;
  for (const step of block.steps) {
    connect(sheet, exits, step.id);
    exits = addStep(sheet, step);
  }
  if (!block.finally?.length) return exits;
  const [title, when] =
    sheet.parent === SKILL_ATTEMPT_ID ? ['rollback', 'if it fails'] : ['finally', 'however it ends'];
  const id = addNode(sheet, { id: `${sheet.parent ?? ''}#finally`, shape: 'group', kind: 'finally', title });
  connect(sheet, exits.length > 0 ? exits : block.steps.slice(-1).map((step) => step.id), id, when);
  addBlock({ ...sheet, parent: id }, { steps: block.finally }, []);
  return exits.length > 0 ? [id] : [];
}

function addStep(sheet: GraphBuilder, step: Step): Exits {
  const { id, action, fallback, undo, disabled } = step;
  addNode(sheet, {
    id,
    shape: stepsOfAction(action).length > 0 ? 'group' : 'card',
    title: id,
    details: stepDetails(step),
    step: id,
    ...(action.kind === 'call' ? { kind: action.target.kind, target: action.target } : { kind: action.kind }),
    ...(disabled && { disabled }),
  });
  const goesOn = addInside({ ...sheet, parent: id }, action);
  const exits = goesOn || disabled || step.if || step.forEach ? [id] : [];
  if (fallback) {
    const label = `on ${fallback.errors?.join(', ') ?? 'error'}`;
    sheet.edges.push({ from: id, to: fallback.step.id, kind: 'fallback', label });
    exits.push(...addStep(sheet, fallback.step));
  }
  if (undo) {
    sheet.edges.push({ from: id, to: undo.id, kind: 'undo', label: 'undo' });
    addStep(sheet, undo);
  }
  return exits;
}

/** Adds what an action holds, and tells whether the run can go on after it. */
function addInside(sheet: GraphBuilder, action: StepAction): boolean {
  switch (action.kind) {
    case 'steps':
      return addBlock(sheet, action, []).length > 0 || sheet.parent === SKILL_STEPS_ID;
    case 'agent':
      addAgent(sheet, action);
      return true;
    case 'parallel':
      addParallel(sheet, action.steps);
      return true;
    case 'switch': {
      const labels = choiceLabels(action.steps);
      const arms = action.steps.map(({ if: _onTheEdge, ...arm }) => arm);
      return addArms(sheet, arms, labels) || action.steps.every((arm) => arm.if || arm.disabled);
    }
    case 'split':
      return addArms(sheet, action.steps, shareLabels(action.steps));
    case 'states':
      return addStates(sheet, action.steps);
    case 'return':
      return false;
    case 'call':
    case 'value':
    case 'approval':
    case 'wait':
    case 'sleep':
    case 'check':
      return true;
  }
}

function addParallel(sheet: GraphBuilder, steps: Step[]): void {
  const fork = addPoint(sheet, 'fork');
  const exits = new Map(steps.map((step) => [step.id, addStep(sheet, step)]));
  for (const { id, after } of steps) connect(sheet, after?.flatMap((other) => exits.get(other) ?? []) ?? [fork], id);
}

function addAgent(sheet: GraphBuilder, action: AgentAction): void {
  if (action.steps.length === 0) return;
  const model = addNode(sheet, { id: `${sheet.parent}#model`, shape: 'card', kind: 'agent', title: action.model });
  for (const step of action.steps) {
    connect(sheet, [model], step.id, step === judgeOf(action) ? `answer, at most ${action.judgeMax}` : 'may call');
    addStep(sheet, step);
  }
}

function addArms(sheet: GraphBuilder, arms: Step[], labels: (string | undefined)[]): boolean {
  const fork = addPoint(sheet, 'fork');
  const exits = arms.flatMap((arm, index) => {
    connect(sheet, [fork], arm.id, labels[index]);
    const own = addStep(sheet, arm);
    return arm.disabled ? [] : own;
  });
  return exits.length > 0;
}

function addStates(sheet: GraphBuilder, states: Step[]): boolean {
  const start = addPoint(sheet, 'fork');
  if (states[0]) connect(sheet, [start], states[0].id);
  const last: Exits = [];
  for (const state of states) {
    const { id, next } = state;
    let exits = addStep(sheet, state);
    if (!next) last.push(...exits);
    // A fallback leads on as its state does: let them meet, so that each transition is drawn once.
    else if (exits.length > 1) exits = [connect(sheet, exits, addPoint(sheet, 'merge', id))];
    const labels = choiceLabels(next ?? []);
    for (const [index, { to }] of (next ?? []).entries()) connect(sheet, exits, to, labels[index]);
  }
  if (last.length > 0) connect(sheet, last, addTerminal(sheet, 'end'));
  return last.length > 0;
}

/** The first match wins, so several conditions are numbered. */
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

function addPoint(sheet: GraphBuilder, kind: 'fork' | 'merge', owner = sheet.parent): string {
  return addNode(sheet, { id: `${owner}#${kind}`, shape: 'point', kind, title: '' });
}

function addTerminal(sheet: GraphBuilder, kind: 'start' | 'end'): string {
  return addNode(sheet, { id: `${sheet.parent ?? ''}#${kind}`, shape: 'terminal', kind, title: kind });
}

function connect({ edges }: GraphBuilder, exits: Exits, to: string, label?: string): string {
  for (const from of exits) edges.push({ from, to, kind: 'flow', ...(label && { label }) });
  return to;
}
