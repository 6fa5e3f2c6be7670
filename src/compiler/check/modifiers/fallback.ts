import type { Fallback } from '../../../plan/step.ts';
import { type Type, unionOf } from '../../../types/index.ts';
import { bind, type Context, type Outcome } from '../context.ts';
import { FAILURE } from '../roots.ts';
import { expected } from './attempt.ts';
import type { Rounds } from './repeat.ts';

export function withFallback(context: Context, { step }: Fallback, attempts: Rounds): Outcome {
  const { previous } = attempts;
  const names: Record<string, Type> = previous ? { error: FAILURE, previous } : { error: FAILURE };
  const recovery = context.checkStep(bind(context, 'fallback', names), step);
  if (!recovery.after) return attempts;
  return { type: unionOf([attempts.type, expected(context, recovery)]), after: context };
}
