import { SKILL_ATTEMPT_ID } from '../../../plan/step.ts';
import type { StepNode } from './step-tree.ts';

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
