import { SKILL_ATTEMPT_ID } from '../../../plan/step.ts';
import type { Node } from './outline.ts';

/** Why a step's result may be absent, and the step that makes it so. */
export interface Doubt {
  reason: string;
  cause: Node;
}

/** Why a step cannot be read at all. */
export interface Refusal {
  message: string;
  hint: string;
}

const named = ({ step }: Node): string => `\`${step.id}\``;

/** `it`, or the group around it. */
function subject(id: string, node: Node): string {
  return node.step.id === id ? 'it' : `it is inside ${named(node)}, which`;
}

export const doubts = {
  conditional: (id: string, cause: Node): Doubt => ({
    reason: `\`${id}\` may be skipped: ${subject(id, cause)} has an \`if\`.`,
    cause,
  }),
  disabled: (id: string, cause: Node): Doubt => ({
    reason: `\`${id}\` is skipped: ${subject(id, cause)} has \`enabled: false\`.`,
    cause,
  }),
  arm: (id: string, cause: Node): Doubt => ({
    reason: `\`${id}\` may not run: ${subject(id, cause)} is one arm of ${named(cause.parent as Node)}.`,
    cause,
  }),
  noArm: (id: string, cause: Node): Doubt => ({
    reason: `\`${id}\` may have no result: no arm may match, and the last one has an \`if\`.`,
    cause,
  }),
  inFallback: (id: string, cause: Node): Doubt => ({
    reason: `\`${id}\` runs only if ${named(cause)} fails.`,
    cause,
  }),
  recovered: (id: string, cause: Node): Doubt => ({
    reason: `\`${id}\` may not have run: ${named(cause)} may fail before it and go on with its fallback.`,
    cause,
  }),
  returned: (id: string, cause: Node): Doubt => ({
    reason: `\`${id}\` may not have run: a \`return\` may come before it.`,
    cause,
  }),
  cutShort: (id: string, cause: Node, slot: string): Doubt => ({
    reason: `\`${id}\` may not have run: \`${cause.parent?.step.id === SKILL_ATTEMPT_ID ? 'rollback' : slot}\` follows a failure of any step.`,
    cause,
  }),
  bypassed: (id: string, cause: Node, reader: Node | undefined): Doubt => ({
    reason: `\`${id}\` may not have run: a path reaches ${reader ? named(reader) : 'the end'} without passing through ${named(cause)}.`,
    cause,
  }),
  firstVisit: (id: string, cause: Node): Doubt => ({
    reason: `\`${id}\` has no result yet in its first visit.`,
    cause,
  }),
};

export const refusals = {
  own: (node: Node): Refusal => ({
    message: `${named(node)} has no result yet: this is part of it.`,
    hint: node.step.repeat
      ? 'The round before is `previous`.'
      : 'Only its `until`, `undo` and `next` can read its own result.',
  }),
  later: (id: string): Refusal => ({
    message: `\`${id}\` has not run yet here.`,
    hint: 'Steps run in the order written, and read only those before them.',
  }),
  looped: (id: string, loop: Node): Refusal => ({
    message: `\`${id}\` is inside the \`${loop.step.forEach ? 'for_each' : 'repeat'}\` of ${named(loop)}, and can be read only there.`,
    hint: `Put what you need in the \`result\` of ${named(loop)}.`,
  }),
  undo: (id: string, owner: Node): Refusal => ({
    message: `\`${id}\` is inside the \`undo\` of ${named(owner)}, and can be read only there.`,
    hint: 'An undo runs only once the work around it has failed.',
  }),
  inAgent: (id: string, owner: Node): Refusal => ({
    message: `\`${id}\` is inside the agent of ${named(owner)}, which may run it any number of times.`,
    hint: "Put what you need in the agent's `output`.",
  }),
  otherArm: (id: string, owner: Node): Refusal => ({
    message: `\`${id}\` is in another arm of ${named(owner)}, so it never runs together with this one.`,
    hint: `Move it before ${named(owner)}.`,
  }),
};
