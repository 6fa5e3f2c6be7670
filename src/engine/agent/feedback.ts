import type { StepContext } from '../context.ts';
import type { Failed } from '../exits.ts';
import { catchesFailure } from '../modifiers/catches.ts';
import { isOverStepLimit } from '../step-limits.ts';

/** Whether the model hears of a failure and plans again. It does of any that a `fallback` could name. */
export function isReportedToModel(context: StepContext, failed: Failed): boolean {
  return catchesFailure(context, [failed.failure.code], failed) && !isOverStepLimit(context);
}
