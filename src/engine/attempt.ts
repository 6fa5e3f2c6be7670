import type { Value } from '../expr/value.ts';
import { evaluateArguments } from './actions/call.ts';
import { gathersResults, runAction } from './actions/index.ts';
import { checkAfterCall } from './actions/tool.ts';
import { type Attempt, emitEvent, evaluateText, isAgentRootStep, type StepContext, type StepWork } from './context.ts';
import { asFailed, Returned, Stopped } from './exits.ts';
import { checkExpectation } from './modifiers/expect.ts';
import { withTimeout } from './modifiers/guards.ts';
import { withUndo } from './modifiers/undo.ts';
import { failureLocation } from './outcome.ts';
import type { Task } from './scheduler.ts';
import { runMockedAttempt } from './stand-in.ts';
import { countStep } from './step-limits.ts';

export function runAttempt(context: StepContext, number: number): Task<Value> {
  const { undo } = context.site.step;
  return undo ? withUndo(context, undo, (region) => runAndReport(region, number)) : runAndReport(context, number);
}

/** One attempt, from its `started` note to the note that ends it. */
function* runAndReport(context: StepContext, number: number): Task<Value> {
  context.zone.throwIfStopped();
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
  const blamed =
    isAgentRootStep(site) || failed.failure.step !== undefined ? failed : failed.with(failureLocation(site));
  emitEvent(context, { type: 'failed', error: blamed.failure });
  return blamed;
}
