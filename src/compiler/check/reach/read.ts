import { SKILL_STEPS_ID } from '../../../plan/step.ts';
import { flattenSteps, stepsOfAction } from '../../../plan/walk.ts';
import { hasKind, orAbsent, type Type } from '../../../types/index.ts';
import { isMet, type Known } from './conditions.ts';
import type { Node, Spot } from './outline.ts';
import { type Doubt, doubts, type Refusal, refusals } from './reasons.ts';

/** What `steps.ID` gives at one spot, and why it may be absent there. */
export type Reading = { type: Type; doubt?: Doubt } | { refusal: Refusal };

type Obstacle = { doubt: Doubt } | { refusal: Refusal } | undefined;

/** Climbs from the step and from the reader to the step that holds both, and weighs what lies on the way. */
export function readStep(target: Node, from: Spot, known: Known): Reading {
  let [spot, branch] = [from, target];
  const passed: Node[] = [];
  while (spot.node !== branch) {
    if (spot.node.depth >= branch.depth) spot = around(spot.node);
    else {
      passed.push(branch);
      branch = branch.parent as Node;
    }
  }
  const top = passed.at(-1);
  if (!top) return readOwn(target, spot);

  const { id } = target.step;
  const obstacles = passed.flatMap((node) => [
    node === top && spot.slot !== 'next' ? beside(id, node, spot) : fromOutside(id, node, known),
    skipping(id, node, known),
  ]);
  if (spot.slot === 'next') obstacles.push(skipping(id, spot.node, known));
  const refused = obstacles.findLast((obstacle) => obstacle && 'refusal' in obstacle);
  const obstacle = refused ?? obstacles.find((one) => one);
  if (!obstacle)
    return mayMatchNoArm(target) ? { type: target.result, doubt: doubts.noArm(id, target) } : { type: target.result };
  return 'refusal' in obstacle ? obstacle : { type: orAbsent(target.result), ...obstacle };
}

function mayMatchNoArm({ step: { action }, result }: Node): boolean {
  return action.kind === 'switch' && action.steps.at(-1)?.if !== undefined && hasKind(result, 'absent');
}

function around(node: Node): Spot {
  return { node: node.parent as Node, slot: node.slot, child: node };
}

function readOwn(node: Node, { slot }: Spot): Reading {
  const { id } = node.step;
  if (slot === 'until' || slot === 'undo') return { type: node.partial };
  if (node.parent?.step.action.kind !== 'states' || node.slot !== 'steps') return { refusal: refusals.own(node) };
  const doubt = slot === 'next' ? skipping(id, node, 0n)?.doubt : doubts.firstVisit(id, node);
  return doubt ? { type: orAbsent(node.result), doubt } : { type: node.result };
}

function skipping(id: string, node: Node, known: Known): { doubt: Doubt } | undefined {
  if (node.step.disabled) return { doubt: doubts.disabled(id, node) };
  return node.step.if && !isMet(node.guard, known) ? { doubt: doubts.conditional(id, node) } : undefined;
}

/** Reading a step that `node` is or holds, after the owner of `node` is done. */
function fromOutside(id: string, node: Node, known: Known): Obstacle {
  const owner = node.parent as Node;
  const { action, forEach, repeat, fallback } = owner.step;
  if (node.slot === 'undo') return { refusal: refusals.undo(id, owner) };
  if (action.kind === 'agent' && node.slot === 'steps') return { refusal: refusals.inAgent(id, owner) };
  if (forEach || (repeat && node.slot !== 'fallback')) return { refusal: refusals.looped(id, owner) };
  if (node.slot === 'fallback') return { doubt: doubts.inFallback(id, owner) };
  if (fallback) return { doubt: doubts.recovered(id, owner) };
  if (owner.step.id === SKILL_STEPS_ID && mayHaveReturned(node)) return { doubt: doubts.returned(id, node) };
  if (action.kind === 'split' || (action.kind === 'switch' && !isMet(node.guard, known))) {
    return { doubt: doubts.arm(id, node) };
  }
  return unlessPassed(id, node);
}

/** Reading a step that `node` is or holds, from elsewhere in the owner of `node`. */
function beside(id: string, node: Node, { node: owner, slot, child }: Spot): Obstacle {
  const { action, repeat } = owner.step;
  if (action.kind === 'agent' && node.slot === 'steps') return { refusal: refusals.inAgent(id, owner) };
  if (slot === node.slot && child) {
    if (action.kind === 'switch' || action.kind === 'split') return { refusal: refusals.otherArm(id, owner) };
    if (action.kind === 'states') return unlessPassed(id, node, child);
    // Lowering has made a parallel step wait for each sibling that it reads.
    return action.kind === 'parallel' || node.index < child.index ? undefined : { refusal: refusals.later(id) };
  }
  if (node.slot === 'undo') return { refusal: refusals.undo(id, owner) };
  if (
    slot === 'start' ||
    node.slot === 'fallback' ||
    (node.slot === 'finally' && (slot === 'steps' || slot === 'result'))
  ) {
    return { refusal: refusals.later(id) };
  }
  if (slot === 'fallback' && repeat) return { refusal: refusals.looped(id, owner) };
  if (slot === 'fallback' || slot === 'finally') return { doubt: doubts.cutShort(id, node, slot) };
  return action.kind === 'switch' || action.kind === 'split' ? { doubt: doubts.arm(id, node) } : unlessPassed(id, node);
}

function mayHaveReturned({ parent, index }: Node): boolean {
  const before = stepsOfAction((parent as Node).step.action).slice(0, index + 1);
  return flattenSteps(before).some(({ action }) => action.kind === 'return');
}

function unlessPassed(id: string, state: Node, reader?: Node): Obstacle {
  const graph = state.parent?.graph;
  return !graph || graph.passesThrough(state.step, reader?.step)
    ? undefined
    : { doubt: doubts.bypassed(id, state, reader) };
}
