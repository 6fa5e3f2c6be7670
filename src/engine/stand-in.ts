import { isObject, type Value } from '../expr/value.ts';
import type { Step } from '../plan/step.ts';
import type { StepContext } from './context.ts';
import { unwrapOutcome } from './exits.ts';
import type { Frame } from './frame.ts';
import type { MockedOutcome } from './host.ts';
import { awaitTimer } from './requests.ts';
import type { Task } from './scheduler.ts';

/** An attempt that the host has mocked. */
export function* runMockedAttempt(context: StepContext, mocked: MockedOutcome): Task<Value> {
  if (mocked.after) yield* awaitTimer(context, 'sleep', mocked.after);
  const result = unwrapOutcome(mocked);
  recordInnerResults(context.frame, context.site.step, result);
  return result;
}

/** Later steps may read the steps inside one whose result is made of theirs. */
function recordInnerResults(frame: Frame, { action }: Step, result: Value): void {
  const give = (step: Step, value: Value): void => {
    frame.record(step.id, value);
    if (!step.forEach && !step.repeat) recordInnerResults(frame, step, value);
  };
  if (action.kind === 'steps' && !action.result) give(action.steps.at(-1) as Step, result);
  if (action.kind !== 'parallel' || !isObject(result)) return;
  for (const step of action.steps) if (Object.hasOwn(result, step.id)) give(step, result[step.id]);
}
