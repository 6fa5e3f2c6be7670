import { showExpr } from '../../expr/show.ts';
import type { ActionOf } from '../../plan/step.ts';
import { type Attempt, evaluateCondition, type StepContext } from '../context.ts';
import { fail } from '../exits.ts';

export function runCheck(context: StepContext, { condition, code }: ActionOf<'check'>, { message }: Attempt): null {
  if (evaluateCondition(context, condition)) return null;
  return fail(code ?? 'check', message ?? `This does not hold: ${showExpr(condition)}`);
}
