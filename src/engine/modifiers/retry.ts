import type { Value } from '../../expr/value.ts';
import type { Retry } from '../../plan/step.ts';
import { flatten, stepsOfAction } from '../../plan/walk.ts';
import { delay } from '../ask.ts';
import { isOverBudget } from '../budget.ts';
import { UNSAFE_RETRY } from '../cleanup.ts';
import { note, type StepContext } from '../context.ts';
import { undoing } from '../effects.ts';
import { asFailed } from '../exits.ts';
import { withLedger } from '../ledger.ts';
import type { Task } from '../scheduler.ts';
import { catches, errorValue } from './catches.ts';

/** However long the backoff grows, the due time stays a date. */
const LONGEST_DELAY = 365 * 24 * 60 * 60 * 1000;

type Try = (context: StepContext, number: number) => Task<Value>;

export function retrying(around: StepContext, retry: Retry, attempt: Try): Task<Value> {
  return withLedger(around, { kind: 'retry', errors: retry.errors ?? [] }, function* (context): Task<Value> {
    const { preceding } = context.branch;
    let { frame } = context;
    for (let number = 1; ; number++) {
      try {
        return yield* undoing({ ...context, frame }, (region) => attempt(region, number));
      } catch (thrown) {
        const failed = asFailed(thrown);
        const { failure } = failed;
        const isUnsafe = (failure.uncertain || failure.code === UNSAFE_RETRY) && !retry.errors;
        const spent = number >= retry.attempts || isOverBudget(context);
        if (spent || isUnsafe || !catches(context, retry.errors, failed)) throw failed;

        const pause = retry.delay && Math.min(Math.round(retry.delay * retry.backoff ** (number - 1)), LONGEST_DELAY);
        note(context, { type: 'retrying', attempt: number + 1, delay: pause, error: failure });
        if (pause > 0) yield* delay(context, 'retry', pause);
        context.ledger.offer();
        context.branch.preceding = preceding;
        for (const inner of flatten(stepsOfAction(context.site.step.action))) frame.record(inner.id, undefined);
        frame = context.frame.naming({ error: errorValue(failure) });
      }
    }
  });
}
