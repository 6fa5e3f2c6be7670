import type { Value } from '../../expr/value.ts';
import type { Retry } from '../../plan/step.ts';
import { flattenSteps, stepsOfAction } from '../../plan/walk.ts';
import { UNSAFE_RETRY } from '../cleanup.ts';
import { emitEvent, type StepContext } from '../context.ts';
import { asFailed } from '../exits.ts';
import { awaitTimer } from '../requests.ts';
import type { Task } from '../scheduler.ts';
import { isOverStepLimit } from '../step-limits.ts';
import { withUndoScope } from '../undo-scope.ts';
import { withLedger } from '../write-ledger.ts';
import { catchesFailure, errorValue } from './catches.ts';

/** However long the backoff grows, the due time stays a date. */
const LONGEST_DELAY = 365 * 24 * 60 * 60 * 1000;

type RunAttempt = (context: StepContext, number: number) => Task<Value>;

export function withRetry(around: StepContext, retry: Retry, attempt: RunAttempt): Task<Value> {
  return withLedger(around, { kind: 'retry', errors: retry.errors ?? [] }, function* (context): Task<Value> {
    const { preceding } = context.branch;
    let { frame } = context;
    for (let number = 1; ; number++) {
      try {
        return yield* withUndoScope({ ...context, frame }, (region) => attempt(region, number));
      } catch (thrown) {
        const failed = asFailed(thrown);
        const { failure } = failed;
        const isUnsafe = (failure.uncertain || failure.code === UNSAFE_RETRY) && !retry.errors;
        const spent = number >= retry.attempts || isOverStepLimit(context);
        if (spent || isUnsafe || !catchesFailure(context, retry.errors, failed)) throw failed;

        const pause = retry.delay && Math.min(Math.round(retry.delay * retry.backoff ** (number - 1)), LONGEST_DELAY);
        emitEvent(context, { type: 'retrying', attempt: number + 1, delay: pause, error: failure });
        if (pause > 0) yield* awaitTimer(context, 'retry', pause);
        context.ledger.offer();
        context.branch.preceding = preceding;
        for (const inner of flattenSteps(stepsOfAction(context.site.step.action))) frame.record(inner.id, undefined);
        frame = context.frame.naming({ error: errorValue(failure) });
      }
    }
  });
}
