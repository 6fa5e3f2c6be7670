import type { Value } from '../../expr/value.ts';
import type { ActionOf } from '../../plan/step.ts';
import { askPerson, requestOf } from '../ask.ts';
import { type Attempt, computeText, type StepContext } from '../context.ts';
import { afterApproval } from '../preceding.ts';
import type { Task } from '../scheduler.ts';

export function* awaitApproval(context: StepContext, action: ActionOf<'approval'>, attempt: Attempt): Task<Value> {
  const { approvers, form } = action;
  const message = action.message ? computeText(context, action.message) : attempt.message;
  // The step's own timeout is there to bound this very wait, so it keeps running.
  const own = context.deadlines.find((deadline) => deadline.site === context.site);
  const request = requestOf(context, '', { kind: 'approval', message, approvers, form, deadline: own?.due });
  const deadlines = context.deadlines.filter((deadline) => deadline !== own);
  const decision = yield* askPerson({ ...context, deadlines }, request, context.machine.now);
  context.branch.preceding = afterApproval(context.branch.preceding, approvers);
  return decision;
}
