import type { Value } from '../expr/value.ts';
import { argumentsOf } from './actions/call.ts';
import { gathersResults, perform } from './actions/index.ts';
import { checkAfterCall } from './actions/tool.ts';
import { countStep } from './budget.ts';
import { type Attempt, computeText, isAgentItself, note, type StepContext, type Work } from './context.ts';
import { asFailed, Returned, Stopped } from './exits.ts';
import { checkExpectation } from './modifiers/expect.ts';
import { withTimeout } from './modifiers/timeout.ts';
import { withUndo } from './modifiers/undo.ts';
import { at } from './outcome.ts';
import type { Task } from './scheduler.ts';
import { standIn } from './stand-in.ts';

export function runAttempt(context: StepContext, number: number): Task<Value> {
  const { undo } = context.site.step;
  return undo ? withUndo(context, undo, (region) => noted(region, number)) : noted(context, number);
}

/** One attempt, from its `started` note to the note that ends it. */
function* noted(context: StepContext, number: number): Task<Value> {
  context.zone.throwIfStopped();
  yield* countStep(context);
  const { site, machine } = context;
  const { action, timeout } = site.step;
  try {
    const attempt = begin(context, number);
    const mocked = machine.host.mock?.(site, attempt.input);
    const work: Work = (inner) => (mocked ? standIn(inner, mocked) : perform(inner, attempt));
    const given = yield* timeout === undefined ? work(context) : withTimeout(context, timeout, work);
    const result = checkResult(context, given, mocked !== undefined);
    note(context, gathersResults(action) && !mocked ? { type: 'completed' } : { type: 'completed', result });
    return result;
  } catch (thrown) {
    throw noteExit(context, thrown);
  }
}

function checkResult(context: StepContext, result: Value, isMocked: boolean): Value {
  const { action, expect } = context.site.step;
  const callee =
    expect !== undefined && !isMocked && action.kind === 'call' && context.machine.plan.find(action.target);
  const check = (): Value => checkExpectation(context, result);
  return callee && callee.kind === 'tool' ? checkAfterCall(context, callee, check) : check();
}

function begin(context: StepContext, number: number): Attempt {
  const { action, message } = context.site.step;
  const attempt: Attempt = { number, input: undefined, message: undefined };
  try {
    if (message) attempt.message = computeText(context, message);
    if (action.kind === 'call') attempt.input = argumentsOf(context, action);
    return attempt;
  } finally {
    note(context, { type: 'started', attempt: number, input: attempt.input, message: attempt.message });
  }
}

function noteExit(context: StepContext, thrown: unknown): unknown {
  if (thrown instanceof Returned) {
    const isReturn = context.site.step.action.kind === 'return';
    note(context, isReturn ? { type: 'completed', result: thrown.value } : { type: 'completed' });
    return thrown;
  }
  if (thrown instanceof Stopped) {
    note(context, { type: 'stopped' });
    return thrown;
  }
  const failed = asFailed(thrown);
  const { site } = context;
  const blamed = isAgentItself(site) || failed.failure.step !== undefined ? failed : failed.with(at(site));
  note(context, { type: 'failed', error: blamed.failure });
  return blamed;
}
