import { SKILL_ATTEMPT_ID, SKILL_STEPS_ID } from '../../../plan/step.ts';
import { flattenSteps, stepsOfAction } from '../../../plan/walk.ts';
import { hasKind, orAbsent, type Type } from '../../../types/index.ts';
import { isGuardMet, type KnownConditions } from './known-conditions.ts';
import type { StepNode, StepPosition } from './step-tree.ts';

/** What `steps.ID` gives at one spot, and why it may be absent there. */
export type StepRead = { type: Type; doubt?: AbsenceReason } | { refusal: UnreadableReason };

type ReadObstacle = { doubt: AbsenceReason } | { refusal: UnreadableReason } | undefined;

/** Climbs from the step and from the reader to the step that holds both, and weighs what lies on the way. */
export function readStep(target: StepNode, from: StepPosition, known: KnownConditions): StepRead {
  let [spot, branch] = [from, target];
  const passed: StepNode[] = [];
  while (spot.node !== branch) {
    if (spot.node.depth >= branch.depth) spot = positionInParent(spot.node);
    else {
      passed.push(branch);
      branch = branch.parent as StepNode;
    }
  }
  const top = passed.at(-1);
  if (!top) return readOwnResult(target, spot);

  const { id } = target.step;
  const obstacles = passed.flatMap((node) => [
    node === top && spot.slot !== 'next' ? obstacleFromSibling(id, node, spot) : obstacleFromOutside(id, node, known),
    obstacleIfSkipped(id, node, known),
  ]);
  if (spot.slot === 'next') obstacles.push(obstacleIfSkipped(id, spot.node, known));
  const refused = obstacles.findLast((obstacle) => obstacle && 'refusal' in obstacle);
  const obstacle = refused ?? obstacles.find((one) => one);
  if (!obstacle)
    return mayMatchNoArm(target)
      ? { type: target.result, doubt: absenceReasons.noArm(id, target) }
      : { type: target.result };
  return 'refusal' in obstacle ? obstacle : { type: orAbsent(target.result), ...obstacle };
}

function mayMatchNoArm({ step: { action }, result }: StepNode): boolean {
  return action.kind === 'switch' && action.steps.at(-1)?.if !== undefined && hasKind(result, 'absent');
}

function positionInParent(node: StepNode): StepPosition {
  return { node: node.parent as StepNode, slot: node.slot, child: node };
}

function readOwnResult(node: StepNode, { slot }: StepPosition): StepRead {
  const { id } = node.step;
  if (slot === 'until' || slot === 'undo') return { type: node.partial };
  if (node.parent?.step.action.kind !== 'states' || node.slot !== 'steps')
    return { refusal: unreadableReasons.own(node) };
  const doubt = slot === 'next' ? obstacleIfSkipped(id, node, 0n)?.doubt : absenceReasons.firstVisit(id, node);
  return doubt ? { type: orAbsent(node.result), doubt } : { type: node.result };
}

function obstacleIfSkipped(id: string, node: StepNode, known: KnownConditions): { doubt: AbsenceReason } | undefined {
  if (node.step.disabled) return { doubt: absenceReasons.disabled(id, node) };
  return node.step.if && !isGuardMet(node.guard, known) ? { doubt: absenceReasons.conditional(id, node) } : undefined;
}

/** Reading a step that `node` is or holds, after the owner of `node` is done. */
function obstacleFromOutside(id: string, node: StepNode, known: KnownConditions): ReadObstacle {
  const owner = node.parent as StepNode;
  const { action, forEach, repeat, fallback } = owner.step;
  if (node.slot === 'undo') return { refusal: unreadableReasons.undo(id, owner) };
  if (action.kind === 'agent' && node.slot === 'steps') return { refusal: unreadableReasons.inAgent(id, owner) };
  if (forEach || (repeat && node.slot !== 'fallback')) return { refusal: unreadableReasons.looped(id, owner) };
  if (node.slot === 'fallback') return { doubt: absenceReasons.inFallback(id, owner) };
  if (fallback) return { doubt: absenceReasons.recovered(id, owner) };
  if (owner.step.id === SKILL_STEPS_ID && mayHaveReturned(node)) return { doubt: absenceReasons.returned(id, node) };
  if (action.kind === 'split' || (action.kind === 'switch' && !isGuardMet(node.guard, known))) {
    return { doubt: absenceReasons.arm(id, node) };
  }
  return obstacleIfBypassed(id, node);
}

/** Reading a step that `node` is or holds, from elsewhere in the owner of `node`. */
function obstacleFromSibling(id: string, node: StepNode, { node: owner, slot, child }: StepPosition): ReadObstacle {
  const { action, repeat } = owner.step;
  if (action.kind === 'agent' && node.slot === 'steps') return { refusal: unreadableReasons.inAgent(id, owner) };
  if (slot === node.slot && child) {
    if (action.kind === 'switch' || action.kind === 'split') return { refusal: unreadableReasons.otherArm(id, owner) };
    if (action.kind === 'states') return obstacleIfBypassed(id, node, child);
    // Lowering has made a parallel step wait for each sibling that it reads.
    return action.kind === 'parallel' || node.index < child.index
      ? undefined
      : { refusal: unreadableReasons.later(id) };
  }
  if (node.slot === 'undo') return { refusal: unreadableReasons.undo(id, owner) };
  if (
    slot === 'start' ||
    node.slot === 'fallback' ||
    (node.slot === 'finally' && (slot === 'steps' || slot === 'result'))
  ) {
    return { refusal: unreadableReasons.later(id) };
  }
  if (slot === 'fallback' && repeat) return { refusal: unreadableReasons.looped(id, owner) };
  if (slot === 'fallback' || slot === 'finally') return { doubt: absenceReasons.cutShort(id, node, slot) };
  return action.kind === 'switch' || action.kind === 'split'
    ? { doubt: absenceReasons.arm(id, node) }
    : obstacleIfBypassed(id, node);
}

function mayHaveReturned({ parent, index }: StepNode): boolean {
  const before = stepsOfAction((parent as StepNode).step.action).slice(0, index + 1);
  return flattenSteps(before).some(({ action }) => action.kind === 'return');
}

function obstacleIfBypassed(id: string, state: StepNode, reader?: StepNode): ReadObstacle {
  const graph = state.parent?.graph;
  return !graph || graph.passesThrough(state.step, reader?.step)
    ? undefined
    : { doubt: absenceReasons.bypassed(id, state, reader) };
}

/** Why a step's result may be absent, and the step that makes it so. */
export interface AbsenceReason {
  reason: string;
  cause: StepNode;
}

/** Why a step cannot be read at all. */
export interface UnreadableReason {
  message: string;
  hint: string;
}

const quotedId = ({ step }: StepNode): string => `\`${step.id}\``;

/** `it`, or the group around it. */
function subject(id: string, node: StepNode): string {
  return node.step.id === id ? 'it' : `it is inside ${quotedId(node)}, which`;
}

export const absenceReasons = {
  conditional: (id: string, cause: StepNode): AbsenceReason => ({
    reason: `\`${id}\` may be skipped: ${subject(id, cause)} has an \`if\`.`,
    cause,
  }),
  disabled: (id: string, cause: StepNode): AbsenceReason => ({
    reason: `\`${id}\` is skipped: ${subject(id, cause)} has \`enabled: false\`.`,
    cause,
  }),
  arm: (id: string, cause: StepNode): AbsenceReason => ({
    reason: `\`${id}\` may not run: ${subject(id, cause)} is one arm of ${quotedId(cause.parent as StepNode)}.`,
    cause,
  }),
  noArm: (id: string, cause: StepNode): AbsenceReason => ({
    reason: `\`${id}\` may have no result: no arm may match, and the last one has an \`if\`.`,
    cause,
  }),
  inFallback: (id: string, cause: StepNode): AbsenceReason => ({
    reason: `\`${id}\` runs only if ${quotedId(cause)} fails.`,
    cause,
  }),
  recovered: (id: string, cause: StepNode): AbsenceReason => ({
    reason: `\`${id}\` may not have run: ${quotedId(cause)} may fail before it and go on with its fallback.`,
    cause,
  }),
  returned: (id: string, cause: StepNode): AbsenceReason => ({
    reason: `\`${id}\` may not have run: a \`return\` may come before it.`,
    cause,
  }),
  cutShort: (id: string, cause: StepNode, slot: string): AbsenceReason => ({
    reason: `\`${id}\` may not have run: \`${cause.parent?.step.id === SKILL_ATTEMPT_ID ? 'rollback' : slot}\` follows a failure of any step.`,
    cause,
  }),
  bypassed: (id: string, cause: StepNode, reader: StepNode | undefined): AbsenceReason => ({
    reason: `\`${id}\` may not have run: a path reaches ${reader ? quotedId(reader) : 'the end'} without passing through ${quotedId(cause)}.`,
    cause,
  }),
  firstVisit: (id: string, cause: StepNode): AbsenceReason => ({
    reason: `\`${id}\` has no result yet in its first visit.`,
    cause,
  }),
};

export const unreadableReasons = {
  own: (node: StepNode): UnreadableReason => ({
    message: `${quotedId(node)} has no result yet: this is part of it.`,
    hint: node.step.repeat
      ? 'The round before is `previous`.'
      : 'Only its `until`, `undo` and `next` can read its own result.',
  }),
  later: (id: string): UnreadableReason => ({
    message: `\`${id}\` has not run yet here.`,
    hint: 'Steps run in the order written, and read only those before them.',
  }),
  looped: (id: string, loop: StepNode): UnreadableReason => ({
    message: `\`${id}\` is inside the \`${loop.step.forEach ? 'for_each' : 'repeat'}\` of ${quotedId(loop)}, and can be read only there.`,
    hint: `Put what you need in the \`result\` of ${quotedId(loop)}.`,
  }),
  undo: (id: string, owner: StepNode): UnreadableReason => ({
    message: `\`${id}\` is inside the \`undo\` of ${quotedId(owner)}, and can be read only there.`,
    hint: 'An undo runs only once the work around it has failed.',
  }),
  inAgent: (id: string, owner: StepNode): UnreadableReason => ({
    message: `\`${id}\` is inside the agent of ${quotedId(owner)}, which may run it any number of times.`,
    hint: "Put what you need in the agent's `output`.",
  }),
  otherArm: (id: string, owner: StepNode): UnreadableReason => ({
    message: `\`${id}\` is in another arm of ${quotedId(owner)}, so it never runs together with this one.`,
    hint: `Move it before ${quotedId(owner)}.`,
  }),
};
