import { isObject, type Value } from '../expr/value.ts';
import type { Step } from '../plan/step.ts';
import { evaluateArguments } from './actions/call.ts';
import { gathersResults, runAction } from './actions/index.ts';
import { checkAfterCall } from './actions/tool.ts';
import type { Frame } from './context.ts';
import { type Attempt, emitEvent, evaluateText, isAgentRootStep, type StepContext, type StepWork } from './context.ts';
import { asFailed, Returned, Stopped, unwrapOutcome } from './exits.ts';
import type { MockedOutcome } from './host.ts';
import { checkExpectation, withTimeout } from './modifiers/guards.ts';
import { withUndo } from './modifiers/undo.ts';
import { failureLocation } from './outcome.ts';
import { awaitTimer } from './requests.ts';
import type { Task } from './scheduler.ts';
import { countStep } from './step-limits.ts';

export function runAttempt(context: StepContext, number: number): Task<Value> {
  const { undo } = context.site.step;
  return undo ? withUndo(context, undo, (scoped) => runAndReport(scoped, number)) : runAndReport(context, number);
}

/** One attempt, from its `started` note to the note that ends it. */
function* runAndReport(context: StepContext, number: number): Task<Value> {
  context.cancelScope.throwIfStopped();
  yield* countStep(context);
  const { site, machine } = context;
  const { action, timeout } = site.step;
  try {
    const attempt = startAttempt(context, number);
    const mocked = machine.host.mock?.(site, attempt.input);
    const work: StepWork = (inner) => (mocked ? runMockedAttempt(inner, mocked) : runAction(inner, attempt));
    const given = yield* timeout === undefined ? work(context) : withTimeout(context, timeout, work);
    const result = checkResult(context, given, mocked !== undefined);
    emitEvent(context, gathersResults(action) && !mocked ? { type: 'completed' } : { type: 'completed', result });
    return result;
  } catch (thrown) {
    throw reportExit(context, thrown);
  }
}

function checkResult(context: StepContext, result: Value, isMocked: boolean): Value {
  const { action, expect } = context.site.step;
  const callee =
    expect !== undefined && !isMocked && action.kind === 'call' && context.machine.plan.find(action.target);
  const check = (): Value => checkExpectation(context, result);
  return callee && callee.kind === 'tool' ? checkAfterCall(context, callee, check) : check();
}

function startAttempt(context: StepContext, number: number): Attempt {
  const { action, message } = context.site.step;
  const attempt: Attempt = { number, input: undefined, message: undefined };
  try {
    if (message) attempt.message = evaluateText(context, message);
    if (action.kind === 'call') attempt.input = evaluateArguments(context, action);
    return attempt;
  } finally {
    emitEvent(context, { type: 'started', attempt: number, input: attempt.input, message: attempt.message });
  }
}

function reportExit(context: StepContext, thrown: unknown): unknown {
  if (thrown instanceof Returned) {
    const isReturn = context.site.step.action.kind === 'return';
    emitEvent(context, isReturn ? { type: 'completed', result: thrown.value } : { type: 'completed' });
    return thrown;
  }
  if (thrown instanceof Stopped) {
    emitEvent(context, { type: 'stopped' });
    return thrown;
  }
  const failed = asFailed(thrown);
  const { site } = context;
  const attributed =
    isAgentRootStep(site) || failed.failure.step !== undefined ? failed : failed.with(failureLocation(site));
  emitEvent(context, { type: 'failed', error: attributed.failure });
  return attributed;
}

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
    frame.setResult(step.id, value);
    if (!step.forEach && !step.repeat) recordInnerResults(frame, step, value);
  };
  if (action.kind === 'steps' && !action.result) give(action.steps.at(-1) as Step, result);
  if (action.kind !== 'parallel' || !isObject(result)) return;
  for (const step of action.steps) if (Object.hasOwn(result, step.id)) give(step, result[step.id]);
}
