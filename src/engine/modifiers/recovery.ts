// The modifiers that recover from a failure, `retry` and `fallback`, and the rules for which failures they catch.
import type { Json, Value } from '../../expr/value.ts';
import type { Fallback, Retry } from '../../plan/step.ts';
import { flattenSteps, stepsOfAction } from '../../plan/walk.ts';
import { isOverBudget } from '../agent/spending.ts';
import { UNSAFE_RETRY } from '../cleanup.ts';
import { attributeFailure, emitEvent, type StepContext, type StepWork } from '../context.ts';
import { asFailed, type Failed, Stopped } from '../exits.ts';
import type { Failure } from '../outcome.ts';
import { awaitTimer } from '../requests.ts';
import type { Coroutine } from '../scheduler.ts';
import { isOverStepLimit } from '../step-limits.ts';
import { withUndoScope } from '../undo-scope.ts';
import { withLedger } from '../write-ledger.ts';
import { checkExpectation } from './guards.ts';
import type { RepeatState } from './loops.ts';

/** Caps the backoff, so that the due time is always a valid date. */
const LONGEST_DELAY = 365 * 24 * 60 * 60 * 1000;

type RunAttempt = (context: StepContext, number: number) => Coroutine<Value>;

/** Runs attempts until one succeeds. A failed attempt is undone first, and the next one reuses its other writes. */
export function withRetry(outer: StepContext, retry: Retry, attempt: RunAttempt): Coroutine<Value> {
  return withLedger(outer, { kind: 'retry', errors: retry.errors ?? [] }, function* (context): Coroutine<Value> {
    const { state } = context.branch;
    let { frame } = context;
    for (let number = 1; ; number++) {
      try {
        return yield* withUndoScope({ ...context, frame }, (scoped) => attempt(scoped, number));
      } catch (thrown) {
        const failed = asFailed(thrown);
        const { failure } = failed;
        const isUnsafe = (failure.uncertain || failure.code === UNSAFE_RETRY) && !retry.errors;
        const isExhausted = number >= retry.attempts || isOverLimit(context);
        if (isExhausted || isUnsafe || !catchesFailure(context, retry.errors, failed)) throw failed;

        const pause = retry.delay && Math.min(Math.round(retry.delay * retry.backoff ** (number - 1)), LONGEST_DELAY);
        emitEvent(context, { type: 'retrying', attempt: number + 1, delay: pause, error: failure });
        if (pause > 0) yield* awaitTimer(context, 'retry', pause);
        context.ledger.allowReuse();
        context.branch.state = state;
        for (const inner of flattenSteps(stepsOfAction(context.site.step.action))) frame.setResult(inner.id, undefined);
        frame = context.frame.withBindings({ error: errorValue(failure) });
      }
    }
  });
}

/** Runs work, and the fallback's step if the work fails. `rounds` lets that step read a `repeat`'s `previous`. */
export function withFallback(
  outer: StepContext,
  fallback: Fallback,
  rounds: RepeatState,
  work: StepWork,
): Coroutine<Value> {
  return withLedger(outer, { kind: 'fallback', step: outer.site.address }, function* (context): Coroutine<Value> {
    const { state } = context.branch;
    try {
      return yield* withUndoScope<StepContext>(context, work);
    } catch (thrown) {
      const failed = attributeFailure(context, thrown);
      if (!catchesFailure(context, fallback.errors, failed)) throw failed;
      emitEvent(context, { type: 'recovering', error: failed.failure });
      context.ledger.allowReuse();
      context.branch.state = state;
      const frame = context.frame.withBindings({ ...rounds, error: errorValue(failed.failure) });
      return checkExpectation(context, yield* context.runStep({ ...context, frame }, fallback.step));
    }
  });
}

/** A refusal by a person or a policy is caught only if the author lists its code in `errors`. */
const REFUSALS = ['rejected', 'denied'];

/** Whether a `retry` or a `fallback` with these `errors` catches a failure. */
function catchesFailure(context: StepContext, errors: string[] | undefined, failed: Failed): boolean {
  const { code, failedUndos } = failed.failure;
  if (failed instanceof Stopped || context.cancelScope.isStopped || failedUndos) return false;
  return catchesCode(errors, code);
}

/** Whether a list of `errors`, or the default if there is no list, covers an error code. */
export function catchesCode(errors: string[] | undefined, code: string): boolean {
  return errors ? errors.includes(code) : !REFUSALS.includes(code);
}

/** What expressions read as `error`. */
export function errorValue({ code, message, data }: Failure): Json {
  return data === undefined ? { code, message } : { code, message, data };
}

/**
 * Whether an agent's model is told of a failure and may carry on. That holds for any failure that a `fallback` could
 * catch.
 */
export function isReportedToModel(context: StepContext, failed: Failed): boolean {
  return catchesFailure(context, [failed.failure.code], failed) && !isOverLimit(context);
}

/** Whether the run has no steps left, or an enclosing agent no budget. A cleanup must finish its work in both cases. */
function isOverLimit(context: StepContext): boolean {
  return isOverStepLimit(context) || (context.countsSteps && isOverBudget(context.budgets));
}
