import { isObject, type Value } from '../expr/value.ts';
import type { Step } from '../plan/step.ts';
import { delay } from './ask.ts';
import type { StepContext } from './context.ts';
import { unwrap } from './exits.ts';
import type { Frame } from './frame.ts';
import type { Mocked } from './host.ts';
import type { Task } from './scheduler.ts';

/** An attempt that the host has mocked. */
export function* standIn(context: StepContext, mocked: Mocked): Task<Value> {
  if (mocked.after) yield* delay(context, 'sleep', mocked.after);
  const result = unwrap(mocked);
  shareOut(context.frame, context.site.step, result);
  return result;
}

/** Later steps may read the steps inside one whose result is made of theirs. */
function shareOut(frame: Frame, { action }: Step, result: Value): void {
  const give = (step: Step, value: Value): void => {
    frame.record(step.id, value);
    if (!step.forEach && !step.repeat) shareOut(frame, step, value);
  };
  if (action.kind === 'steps' && !action.result) give(action.steps.at(-1) as Step, result);
  if (action.kind !== 'parallel' || !isObject(result)) return;
  for (const step of action.steps) if (Object.hasOwn(result, step.id)) give(step, result[step.id]);
}
