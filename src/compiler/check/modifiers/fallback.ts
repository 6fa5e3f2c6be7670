import type { Fallback } from '../../../plan/step.ts';
import { type Type, unionOf } from '../../../types/index.ts';
import { bindLocals, type CheckContext, type CheckResult } from '../context.ts';
import { ERROR_OBJECT } from '../root-names.ts';
import { typeAfterExpect } from './attempt.ts';
import type { RepeatCheckResult } from './repeat.ts';

export function checkFallback(context: CheckContext, { step }: Fallback, attempts: RepeatCheckResult): CheckResult {
  const { previous } = attempts;
  const names: Record<string, Type> = previous ? { error: ERROR_OBJECT, previous } : { error: ERROR_OBJECT };
  const recovery = context.checkStep(bindLocals(context, 'fallback', names), step);
  if (!recovery.after) return attempts;
  return { type: unionOf([attempts.type, typeAfterExpect(context, recovery)]), after: context };
}
