import type { Definition } from '../../plan/definition.ts';
import type { Fallback, Retry, Step } from '../../plan/step.ts';
import { allSteps } from '../../plan/walk.ts';
import type { Reporter } from '../diagnostics/finding.ts';
import type { DraftPlan } from '../draft.ts';
import { checkErrorCodes, possibleFailures } from './error-codes.ts';
import { checkRetry, checkUndo } from './retries.ts';
import { EffectAnalysis } from './step-effects.ts';

export { checkIdleRetries, plainRetriesOf } from './retries.ts';

/** Checks that each `retry`, `fallback` and `undo` can do its job. */
export function checkFailureHandling(draft: DraftPlan, report: Reporter): void {
  const { plan, origins } = draft;
  const behaviours = new EffectAnalysis(plan);
  // A skill has the steps of its base, so the same finding could come once for each.
  const reported = new Set<string>();
  const reportOnce: Reporter = (finding) => {
    const key = JSON.stringify([finding.code, finding.at]);
    if (!reported.has(key)) report(finding);
    reported.add(key);
  };
  const checkCodes = (handler: Retry | Fallback | undefined, source: Step | Definition): void => {
    if (handler?.errors)
      checkErrorCodes(handler.errors, origins.of(handler), () => possibleFailures(plan, source), reportOnce);
  };
  for (const definition of plan.definitions()) {
    if (origins.isBroken(definition)) continue;
    if (definition.kind === 'tool' && !origins.isBroken(definition.implementation))
      checkCodes(definition.retry, definition);
    for (const step of allSteps(definition)) {
      if (step.retry) checkRetry(step, step.retry, behaviours, draft, reportOnce);
      if (step.undo) checkUndo(step, step.undo, draft, reportOnce);
      checkCodes(step.retry, step);
      checkCodes(step.fallback, step);
    }
  }
}
