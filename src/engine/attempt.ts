// Runs one attempt of a step: reports its start and end, and applies `undo`, `message`, `timeout`, `expect` and mocks.
import { assertNever, isObject, type Value } from '../expr/value.ts';
import { hasAnyModifier, type Step, type StepAction } from '../plan/step.ts';
import { evaluateArguments } from './actions/call.ts';
import { gathersResults, runAction } from './actions/index.ts';
import { failureAfterCall } from './actions/tool.ts';
import { type Attempt, emitEvent, evaluateText, type Frame, isAgentRootStep, type StepContext } from './context.ts';
import { asFailed, Returned, Stopped, unwrapOutcome } from './exits.ts';
import type { MockedOutcome } from './host.ts';
import { checkExpectation, withTimeout } from './modifiers/guards.ts';
import { withUndo } from './modifiers/undo.ts';
import { failureLocation } from './outcome.ts';
import { awaitTimer } from './requests.ts';
import type { Coroutine } from './scheduler.ts';
import { countStep, pauseRun } from './step-limits.ts';

export function runAttempt(context: StepContext, number: number): Coroutine<Value> {
  const { undo } = context.site.step;
  return undo ? withUndo(context, undo, (scoped) => runAndReport(scoped, number)) : runAndReport(context, number);
}

/** Runs an attempt, and emits its `started` event and the event that ends it. */
function* runAndReport(context: StepContext, number: number): Coroutine<Value> {
  context.cancelScope.throwIfStopped();
  if (countStep(context)) yield* pauseRun(context);
  const { site, machine } = context;
  const { action, timeout } = site.step;
  try {
    const attempt = startAttempt(context, number);
    const mocked = machine.host.mock?.(site, attempt.input);
    const given = yield* timeout === undefined
      ? runActionOrMock(context, attempt, mocked)
      : withTimeout(context, timeout, (inner) => runActionOrMock(inner, attempt, mocked));
    const result = checkResult(context, given, mocked !== undefined);
    emitEvent(context, gathersResults(action) && !mocked ? { type: 'completed' } : { type: 'completed', result });
    return result;
  } catch (thrown) {
    throw reportExit(context, thrown);
  }
}

function runActionOrMock(context: StepContext, attempt: Attempt, mocked: MockedOutcome | undefined): Coroutine<Value> {
  return mocked ? runMockedAttempt(context, mocked) : runAction(context, attempt);
}

/** Applies the step's `expect`. */
function checkResult(context: StepContext, result: Value, isMocked: boolean): Value {
  const { action, expect } = context.site.step;
  if (expect === undefined) return result;
  try {
    return checkExpectation(context, result);
  } catch (thrown) {
    const callee = !isMocked && action.kind === 'call' && context.machine.plan.find(action.target);
    throw callee && callee.kind === 'tool' ? failureAfterCall(context, callee, thrown) : thrown;
  }
}

/** Evaluates the message and a call's arguments. The `started` event is emitted even if that fails. */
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

/** Emits the event for an attempt that ended by throwing, and returns what to throw next. */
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

/** Gives the outcome that the host has mocked, in place of running the action. */
function* runMockedAttempt(context: StepContext, mocked: MockedOutcome): Coroutine<Value> {
  if (mocked.after) yield* awaitTimer(context, 'sleep', mocked.after);
  const result = unwrapOutcome(mocked);
  recordInnerResults(context.frame, context.site.step, result);
  return result;
}

/** Whether a step runs its action several times, each time in a frame whose results later steps cannot read. */
const hidesInnerResults = hasAnyModifier({
  disabled: false,
  if: false,
  forEach: true,
  lock: false,
  fallback: false,
  repeat: true,
  retry: false,
  timeout: false,
  expect: false,
  undo: false,
  message: false,
  after: false,
  weight: false,
  next: false,
});

/** A mocked step does not run the steps inside it. Later steps may read their results, so they are taken from its own. */
function recordInnerResults(frame: Frame, { action }: Step, result: Value): void {
  for (const [step, value] of splitResult(action, result)) {
    frame.setResult(step.id, value);
    if (!hidesInnerResults(step)) recordInnerResults(frame, step, value);
  }
}

/** The steps inside an action whose results can be told from the action's result, each with that result. */
function splitResult(action: StepAction, result: Value): [Step, Value][] {
  switch (action.kind) {
    case 'steps':
      return action.result ? [] : [[action.steps.at(-1) as Step, result]];
    case 'parallel':
      if (!isObject(result)) return [];
      return action.steps.filter(({ id }) => Object.hasOwn(result, id)).map((step) => [step, result[step.id]]);
    case 'call':
    case 'agent':
    case 'value':
    case 'switch':
    case 'split':
    case 'states':
    case 'approval':
    case 'wait':
    case 'say':
    case 'sleep':
    case 'check':
    case 'return':
      return [];
    default:
      return assertNever(action);
  }
}
