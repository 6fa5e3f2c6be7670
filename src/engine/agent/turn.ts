import { isObject } from '../../expr/value.ts';
import { emitEvent, type StepContext } from '../context.ts';
import { Failed } from '../exits.ts';
import type { Failure } from '../outcome.ts';
import { awaitTimer, createRequest, sendRequest } from '../requests.ts';
import type { Task } from '../scheduler.ts';
import { type ModelRequest, type Reply, TRANSIENT_FAILURES } from './messages.ts';

const FIRST_DELAY = 1_000;
/** A provider that asks for a longer pause is out of quota, which a person or a fallback should hear of. */
const LONGEST_DELAY = 3_600_000;

/** Asks the model. The pauses between attempts are timers of the run, so they are journalled and survive a restart. */
export function* callModel(context: StepContext, question: ModelRequest): Task<Reply> {
  for (let attempt = 1; ; attempt++) {
    const outcome = yield* sendRequest(context, createRequest(context, 'model', { kind: 'model', question }));
    if (!outcome.error) return outcome.value as Reply;
    const { error } = outcome;
    const pause = retryAfterOf(error) ?? FIRST_DELAY * 2 ** (attempt - 1);
    const attempts = context.machine.plan.settings.models[question.model]?.attempts ?? 1;
    if (attempt >= attempts || !TRANSIENT_FAILURES.includes(error.code) || pause > LONGEST_DELAY)
      throw new Failed(error);
    emitEvent(context, { type: 'retrying', attempt: attempt + 1, delay: pause, error });
    yield* awaitTimer(context, 'retry', pause);
  }
}

function retryAfterOf({ data }: Failure): number | undefined {
  return isObject(data) && typeof data.retry_after === 'number' ? data.retry_after : undefined;
}
