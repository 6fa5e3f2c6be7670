// Decides what `steps.ID` gives at one position in a routine. The step has certainly run, or it may not have and its
// result may be absent, or it cannot be read from there at all.
import { type ActionKind, type Modifier, SKILL_ATTEMPT_ID, SKILL_STEPS_ID } from '../../../plan/step.ts';
import { flattenSteps, stepsOfAction } from '../../../plan/walk.ts';
import { hasKind, orAbsent, type Type } from '../../../types/index.ts';
import { isGuardMet, type KnownConditions } from './known-conditions.ts';
import type { ExpressionPosition, StepNode } from './step-tree.ts';

/**
 * The type of `steps.ID` at one position with the reason that it may be absent, or the reason that it cannot be read.
 */
export type StepRead = { type: Type; absence?: AbsenceReason } | { unreadable: UnreadableReason };

/** Something between the reader and the step that makes the step's result uncertain or unreadable. */
type ReadObstacle = { absence: AbsenceReason } | { unreadable: UnreadableReason } | undefined;

type ChildExecution = 'in order' | 'at once' | 'one arm' | 'by transition' | 'by model' | 'none';

/** How each kind of step runs the steps inside it, which decides which of them can read each other. */
const CHILD_EXECUTION: Record<ActionKind, ChildExecution> = {
  steps: 'in order',
  parallel: 'at once',
  switch: 'one arm',
  split: 'one arm',
  states: 'by transition',
  agent: 'by model',
  call: 'none',
  value: 'none',
  approval: 'none',
  wait: 'none',
  say: 'none',
  sleep: 'none',
  check: 'none',
  return: 'none',
};

/** How a modifier affects a later read of the step `id`. Each function is called only if the modifier is present. */
interface ModifierEffect {
  /** Says why `node`, which has the modifier, may have been skipped. */
  skips?(id: string, node: StepNode, known: KnownConditions): AbsenceReason | undefined;
  /** Says what prevents reading `child` from outside its parent `owner`, which has the modifier. */
  hides?(id: string, child: StepNode, owner: StepNode): ReadObstacle;
}

/** The effect of each modifier on reads. If several apply, the first one here gives the message. */
const MODIFIER_EFFECTS: Record<Modifier, ModifierEffect | null> = {
  disabled: { skips: (id, node) => absenceReasons.disabled(id, node) },
  if: {
    skips: (id, node, known) => (isGuardMet(node.guard, known) ? undefined : absenceReasons.conditional(id, node)),
  },
  undo: {
    hides: (id, { slot }, owner) => (slot === 'undo' ? { unreadable: unreadableReasons.undo(id, owner) } : undefined),
  },
  forEach: { hides: (id, _child, owner) => ({ unreadable: unreadableReasons.looped(id, owner) }) },
  // A fallback runs once, outside the rounds of `repeat`.
  repeat: {
    hides: (id, { slot }, owner) =>
      slot === 'fallback' ? undefined : { unreadable: unreadableReasons.looped(id, owner) },
  },
  fallback: {
    hides: (id, { slot }, owner) => ({
      absence: slot === 'fallback' ? absenceReasons.inFallback(id, owner) : absenceReasons.recovered(id, owner),
    }),
  },
  lock: null,
  retry: null,
  timeout: null,
  expect: null,
  message: null,
  after: null,
  weight: null,
  next: null,
};

const EFFECTS = Object.entries(MODIFIER_EFFECTS) as [Modifier, ModifierEffect | null][];
const SKIPPING = EFFECTS.flatMap(([key, effect]) => (effect?.skips ? [{ key, skips: effect.skips }] : []));
const HIDING = EFFECTS.flatMap(([key, effect]) => (effect?.hides ? [{ key, hides: effect.hides }] : []));

/** Walks up from the target step and from the reader to their common ancestor, and checks each step on the way. */
export function readStep(target: StepNode, from: ExpressionPosition, known: KnownConditions): StepRead {
  let [position, branch] = [from, target];
  const ancestors: StepNode[] = [];
  while (position.node !== branch) {
    if (position.node.depth >= branch.depth) position = positionInParent(position.node);
    else {
      ancestors.push(branch);
      branch = branch.parent as StepNode;
    }
  }
  const top = ancestors.at(-1);
  if (!top) return readOwnResult(target, position);

  const { id } = target.step;
  const obstacles = ancestors.flatMap((node) => [
    node === top && position.slot !== 'next'
      ? obstacleFromSibling(id, node, position)
      : obstacleFromOutside(id, node, known),
    obstacleIfSkipped(id, node, known),
  ]);
  if (position.slot === 'next') obstacles.push(obstacleIfSkipped(id, position.node, known));
  const blocking = obstacles.findLast((obstacle) => obstacle && 'unreadable' in obstacle);
  const obstacle = blocking ?? obstacles.find((each) => each);
  if (!obstacle)
    return mayMatchNoArm(target)
      ? { type: target.result, absence: absenceReasons.noArm(id, target) }
      : { type: target.result };
  return 'unreadable' in obstacle ? obstacle : { type: orAbsent(target.result), ...obstacle };
}

function mayMatchNoArm({ step: { action }, result }: StepNode): boolean {
  return action.kind === 'switch' && action.steps.at(-1)?.if !== undefined && hasKind(result, 'absent');
}

function positionInParent(node: StepNode): ExpressionPosition {
  return { node: node.parent as StepNode, slot: node.slot, child: node };
}

/** Handles a step that reads its own result. */
function readOwnResult(node: StepNode, { slot }: ExpressionPosition): StepRead {
  const { id } = node.step;
  if (slot === 'until' || slot === 'undo') return { type: node.attemptResult };
  if (node.parent?.step.action.kind !== 'states' || node.slot !== 'steps')
    return { unreadable: unreadableReasons.ownResult(node) };
  const absence = slot === 'next' ? obstacleIfSkipped(id, node, 0n)?.absence : absenceReasons.firstVisit(id, node);
  return absence ? { type: orAbsent(node.result), absence } : { type: node.result };
}

function obstacleIfSkipped(id: string, node: StepNode, known: KnownConditions): { absence: AbsenceReason } | undefined {
  for (const { key, skips } of SKIPPING) {
    const absence = node.step[key] === undefined ? undefined : skips(id, node, known);
    if (absence) return { absence };
  }
  return undefined;
}

/** Checks a read of `node`, or of a step inside it, from a position after the parent of `node` has finished. */
function obstacleFromOutside(id: string, node: StepNode, known: KnownConditions): ReadObstacle {
  const owner = node.parent as StepNode;
  const { kind } = owner.step.action;
  const execution = CHILD_EXECUTION[kind];
  if (execution === 'by model' && node.slot === 'steps') return { unreadable: unreadableReasons.inAgent(id, owner) };
  for (const { key, hides } of HIDING) {
    const obstacle = owner.step[key] === undefined ? undefined : hides(id, node, owner);
    if (obstacle) return obstacle;
  }
  if (owner.step.id === SKILL_STEPS_ID && mayHaveReturned(node)) return { absence: absenceReasons.returned(id, node) };
  // Only in a `switch` can known conditions prove which arm was taken.
  if (execution === 'one arm' && !(kind === 'switch' && isGuardMet(node.guard, known))) {
    return { absence: absenceReasons.arm(id, node) };
  }
  return obstacleIfBypassed(id, node);
}

/** Checks a read of `node`, or of a step inside it, from another position inside the parent of `node`. */
function obstacleFromSibling(
  id: string,
  node: StepNode,
  { node: owner, slot, child }: ExpressionPosition,
): ReadObstacle {
  const { action, repeat } = owner.step;
  const execution = CHILD_EXECUTION[action.kind];
  if (execution === 'by model' && node.slot === 'steps') return { unreadable: unreadableReasons.inAgent(id, owner) };
  if (slot === node.slot && child) {
    if (execution === 'one arm') return { unreadable: unreadableReasons.otherArm(id, owner) };
    if (execution === 'by transition') return obstacleIfBypassed(id, node, child);
    // The compiler has already made each parallel step wait for the siblings that it reads.
    return execution === 'at once' || node.index < child.index
      ? undefined
      : { unreadable: unreadableReasons.later(id) };
  }
  if (slot === 'remember') {
    const mayBeCutShort = node.slot === 'steps' && mayHaveReturned(node);
    return mayBeCutShort ? { absence: absenceReasons.returned(id, node) } : undefined;
  }
  if (node.slot === 'undo') return { unreadable: unreadableReasons.undo(id, owner) };
  if (
    slot === 'start' ||
    node.slot === 'fallback' ||
    (node.slot === 'finally' && (slot === 'steps' || slot === 'result'))
  ) {
    return { unreadable: unreadableReasons.later(id) };
  }
  if (slot === 'fallback' && repeat) return { unreadable: unreadableReasons.looped(id, owner) };
  if (slot === 'fallback' || slot === 'finally') return { absence: absenceReasons.interrupted(id, node, slot) };
  return execution === 'one arm' ? { absence: absenceReasons.arm(id, node) } : obstacleIfBypassed(id, node);
}

/** Whether this step or an earlier sibling contains a `return`. */
function mayHaveReturned({ parent, index }: StepNode): boolean {
  const before = stepsOfAction((parent as StepNode).step.action).slice(0, index + 1);
  return flattenSteps(before).some(({ action }) => action.kind === 'return');
}

/** In a state machine, checks whether some path reaches `reader`, or the end, without passing through `state`. */
function obstacleIfBypassed(id: string, state: StepNode, reader?: StepNode): ReadObstacle {
  const graph = state.parent?.graph;
  return !graph || graph.passesThrough(state.step, reader?.step)
    ? undefined
    : { absence: absenceReasons.bypassed(id, state, reader) };
}

/** Why a step's result may be absent, and the step that causes it. */
export interface AbsenceReason {
  reason: string;
  causingStep: StepNode;
}

/** Why a step cannot be read at all. */
export interface UnreadableReason {
  message: string;
  hint: string;
}

const quotedId = ({ step }: StepNode): string => `\`${step.id}\``;

/** Returns the subject of a sentence about `node`, which is the step `id` or a group that contains it. */
function subject(id: string, node: StepNode): string {
  return node.step.id === id ? 'it' : `it is inside ${quotedId(node)}, which`;
}

const absenceReasons = {
  conditional: (id: string, causingStep: StepNode): AbsenceReason => ({
    reason: `\`${id}\` may be skipped: ${subject(id, causingStep)} has an \`if\`.`,
    causingStep,
  }),
  disabled: (id: string, causingStep: StepNode): AbsenceReason => ({
    reason: `\`${id}\` is skipped: ${subject(id, causingStep)} has \`enabled: false\`.`,
    causingStep,
  }),
  arm: (id: string, causingStep: StepNode): AbsenceReason => ({
    reason: `\`${id}\` may not run: ${subject(id, causingStep)} is one arm of ${quotedId(causingStep.parent as StepNode)}.`,
    causingStep,
  }),
  noArm: (id: string, causingStep: StepNode): AbsenceReason => ({
    reason: `\`${id}\` may have no result: no arm may match, and the last one has an \`if\`.`,
    causingStep,
  }),
  inFallback: (id: string, causingStep: StepNode): AbsenceReason => ({
    reason: `\`${id}\` runs only if ${quotedId(causingStep)} fails.`,
    causingStep,
  }),
  recovered: (id: string, causingStep: StepNode): AbsenceReason => ({
    reason: `\`${id}\` may not have run: ${quotedId(causingStep)} may fail before it and go on with its fallback.`,
    causingStep,
  }),
  returned: (id: string, causingStep: StepNode): AbsenceReason => ({
    reason: `\`${id}\` may not have run: a \`return\` may come before it.`,
    causingStep,
  }),
  interrupted: (id: string, causingStep: StepNode, slot: string): AbsenceReason => ({
    reason: `\`${id}\` may not have run: \`${causingStep.parent?.step.id === SKILL_ATTEMPT_ID ? 'rollback' : slot}\` follows a failure of any step.`,
    causingStep,
  }),
  bypassed: (id: string, causingStep: StepNode, reader: StepNode | undefined): AbsenceReason => ({
    reason: `\`${id}\` may not have run: a path reaches ${reader ? quotedId(reader) : 'the end'} without passing through ${quotedId(causingStep)}.`,
    causingStep,
  }),
  firstVisit: (id: string, causingStep: StepNode): AbsenceReason => ({
    reason: `\`${id}\` has no result yet in its first visit.`,
    causingStep,
  }),
};

const unreadableReasons = {
  ownResult: (node: StepNode): UnreadableReason => ({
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
