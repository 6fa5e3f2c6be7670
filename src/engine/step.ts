import type { Value } from '../expr/value.ts';
import type { Step } from '../plan/step.ts';
import { runAttempt } from './attempt.ts';
import { countStep } from './budget.ts';
import { blame, type Context, computeText, contextOf, holds, marked, note, type StepContext } from './context.ts';
import { withFallback } from './modifiers/fallback.ts';
import { forEachItem } from './modifiers/for-each.ts';
import { withLock } from './modifiers/lock.ts';
import { type Rounds, repeating } from './modifiers/repeat.ts';
import { retrying } from './modifiers/retry.ts';
import type { Task } from './scheduler.ts';

/** Runs a step through its modifiers, from the outside in, and records its result. `mark` tells a state's visit. */
export function* runStep(around: Context, step: Step, mark?: string): Task<Value> {
  around.zone.throwIfStopped();
  const plain = contextOf(around, step);
  const context = mark ? marked(plain, mark, around.frame) : plain;
  try {
    const skipped = step.disabled || (step.if && !holds(context, step.if));
    const result = yield* skipped ? skip(context) : items(context);
    around.frame.record(step.id, result);
    return result;
  } catch (thrown) {
    throw blame(context, thrown);
  }
}

function* skip(context: StepContext): Task<Value> {
  yield* countStep(context);
  note(context, { type: 'skipped' });
  return undefined;
}

function items(context: StepContext): Task<Value> {
  const { forEach } = context.site.step;
  return forEach ? forEachItem(context, forEach, locked) : locked(context);
}

function locked(context: StepContext): Task<Value> {
  const { lock } = context.site.step;
  return lock ? withLock(context, 'lock', computeText(context, lock), recovered) : recovered(context);
}

function recovered(context: StepContext): Task<Value> {
  const { fallback, repeat } = context.site.step;
  const rounds: Rounds = {};
  const work = repeat ? (inner: StepContext): Task<Value> => repeating(inner, repeat, rounds, attempts) : attempts;
  return fallback ? withFallback(context, fallback, rounds, work) : work(context);
}

function attempts(context: StepContext): Task<Value> {
  const { retry } = context.site.step;
  return retry ? retrying(context, retry, runAttempt) : runAttempt(context, 1);
}
