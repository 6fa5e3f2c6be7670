import { absentAsNull, orAbsent, type Type } from '../../../types/index.ts';
import { checkAction } from '../actions/index.ts';
import { atSlot, bindLocals, type CheckContext, type CheckResult, withFacts, withOwnResult } from '../context.ts';
import { ERROR_OBJECT } from '../root-names.ts';
import { checkAsText } from '../step-expressions.ts';
import { declaredType } from '../typing.ts';

/** The first attempt sees the `error` around it, if there is one; a later one sees its own. */
export function checkAttempts(context: CheckContext): CheckResult {
  if (!context.spot.node.step.retry) return checkAttempt(context);
  const { type, after } = checkAttempt(
    bindLocals(context, 'retry', { error: context.locals.error ?? orAbsent(ERROR_OBJECT) }),
  );
  // Binding the name again drops what was learnt of the inner `error`.
  return { type, after: after && { known: after.known, scope: after.scope.withName('error', ERROR_OBJECT) } };
}

function checkAttempt(context: CheckContext): CheckResult {
  const { message, undo } = context.spot.node.step;
  checkAsText(context, message);
  const outcome = checkAction(context);
  const type = typeAfterExpect(context, outcome);
  if (undo) context.checkStep(withOwnResult(atSlot(withFacts(context, outcome.after ?? context), 'undo'), type), undo);
  return { type, after: outcome.after };
}

/** The type of a result once the step's `expect` has checked it. */
export function typeAfterExpect({ spot, origins }: CheckContext, { type, after }: CheckResult): Type {
  const { expect } = spot.node.step;
  if (expect === undefined || !after) return type;
  const declared = declaredType(expect, 'read', origins);
  return declared.kind === 'unknown' ? absentAsNull(type) : declared;
}
