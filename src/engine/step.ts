import type { Value } from '../expr/value.ts';
import type { Step } from '../plan/step.ts';
import { runAttempt } from './attempt.ts';
import {
  attributeFailure,
  type BlockContext,
  createStepContext,
  emitEvent,
  evaluateCondition,
  evaluateText,
  iterationContext,
  type StepContext,
} from './context.ts';
import { withLock } from './modifiers/guards.ts';
import { forEachItem, type RepeatState, withRepeat } from './modifiers/loops.ts';
import { withFallback, withRetry } from './modifiers/recovery.ts';
import type { Task } from './scheduler.ts';
import { countStep } from './step-limits.ts';

/** Runs a step through its modifiers, from the outside in, and records its result. `mark` tells a state's visit. */
export function* runStep(outer: BlockContext, step: Step, mark?: string): Task<Value> {
  outer.cancelScope.throwIfStopped();
  const plain = createStepContext(outer, step);
  const context = mark ? iterationContext(plain, mark, outer.frame) : plain;
  try {
    const skipped = step.disabled || (step.if && !evaluateCondition(context, step.if));
    const result = yield* skipped ? skip(context) : applyForEach(context);
    outer.frame.setResult(step.id, result);
    return result;
  } catch (thrown) {
    throw attributeFailure(context, thrown);
  }
}

function* skip(context: StepContext): Task<Value> {
  yield* countStep(context);
  emitEvent(context, { type: 'skipped' });
  return undefined;
}

function applyForEach(context: StepContext): Task<Value> {
  const { forEach } = context.site.step;
  return forEach ? forEachItem(context, forEach, applyLock) : applyLock(context);
}

function applyLock(context: StepContext): Task<Value> {
  const { lock } = context.site.step;
  return lock
    ? withLock(context, 'lock', evaluateText(context, lock), applyFallbackAndRepeat)
    : applyFallbackAndRepeat(context);
}

function applyFallbackAndRepeat(context: StepContext): Task<Value> {
  const { fallback, repeat } = context.site.step;
  const rounds: RepeatState = {};
  const work = repeat ? (inner: StepContext): Task<Value> => withRepeat(inner, repeat, rounds, applyRetry) : applyRetry;
  return fallback ? withFallback(context, fallback, rounds, work) : work(context);
}

function applyRetry(context: StepContext): Task<Value> {
  const { retry } = context.site.step;
  return retry ? withRetry(context, retry, runAttempt) : runAttempt(context, 1);
}
