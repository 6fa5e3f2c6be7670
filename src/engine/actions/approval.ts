import type { Value } from '../../expr/value.ts';
import type { ActionOf } from '../../plan/step.ts';
import { afterApproval } from '../branch-state.ts';
import { type Attempt, evaluateText, type StepContext } from '../context.ts';
import { awaitPerson, createRequest } from '../requests.ts';
import type { Task } from '../scheduler.ts';

export function* awaitApproval(context: StepContext, action: ActionOf<'approval'>, attempt: Attempt): Task<Value> {
  const { approvers, form } = action;
  const message = action.message ? evaluateText(context, action.message) : attempt.message;
  // The step's own timeout is there to bound this very wait, so it keeps running.
  const own = context.deadlines.find((deadline) => deadline.site === context.site);
  const request = createRequest(context, '', { kind: 'approval', message, approvers, form, deadline: own?.due });
  const deadlines = context.deadlines.filter((deadline) => deadline !== own);
  const decision = yield* awaitPerson({ ...context, deadlines }, request, context.machine.now);
  context.branch.preceding = afterApproval(context.branch.preceding, approvers);
  return decision;
}
