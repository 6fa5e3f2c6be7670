// Runs one step by wrapping its action in its modifiers.
import type { Value } from '../expr/value.ts';
import type { Modifier, Step } from '../plan/step.ts';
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
import type { Coroutine } from './scheduler.ts';
import { countStep, pauseRun } from './step-limits.ts';

/** The rest of a step: the modifiers further in, and then the action. */
type Inner = (context: StepContext, fromOuter?: FromOuter) => Coroutine<Value>;

/** What one modifier passes to the next one in: `fallback` to `repeat`, and `retry` to the attempt. */
interface FromOuter {
  repeatState?: RepeatState;
  attempt?: number;
}

/**
 * How each modifier is applied. A function wraps the rest of the step, and the first one here is the outermost.
 * `attempt` marks those that attempt.ts applies to each attempt, and `parent` those that the enclosing step reads.
 */
const MODIFIERS: Record<Modifier, ((inner: Inner) => Inner) | 'attempt' | 'parent'> = {
  disabled: (inner) => (context) => (context.site.step.disabled ? skip(context) : inner(context)),
  if: (inner) => (context) => {
    const condition = context.site.step.if;
    return condition && !evaluateCondition(context, condition) ? skip(context) : inner(context);
  },
  forEach: (inner) => (context) => {
    const { forEach } = context.site.step;
    return forEach ? forEachItem(context, forEach, inner) : inner(context);
  },
  lock: (inner) => (context) => {
    const { lock } = context.site.step;
    return lock ? withLock(context, 'lock', evaluateText(context, lock), inner) : inner(context);
  },
  fallback: (inner) => (context) => {
    const { fallback } = context.site.step;
    if (!fallback) return inner(context);
    const repeatState: RepeatState = {};
    return withFallback(context, fallback, repeatState, (scoped) => inner(scoped, { repeatState }));
  },
  repeat: (inner) => (context, fromOuter) => {
    const { repeat } = context.site.step;
    return repeat ? withRepeat(context, repeat, fromOuter?.repeatState ?? {}, inner) : inner(context);
  },
  retry: (inner) => (context) => {
    const { retry } = context.site.step;
    return retry ? withRetry(context, retry, (scoped, attempt) => inner(scoped, { attempt })) : inner(context);
  },
  undo: 'attempt',
  message: 'attempt',
  expect: 'attempt',
  timeout: 'attempt',
  after: 'parent',
  weight: 'parent',
  next: 'parent',
};

/** The wrappers are composed once, so a step allocates nothing for a modifier that it does not have. */
const runWithModifiers = Object.values(MODIFIERS).reduceRight<Inner>(
  (inner, wrap) => (typeof wrap === 'function' ? wrap(inner) : inner),
  (context, fromOuter) => runAttempt(context, fromOuter?.attempt ?? 1),
);

/**
 * Runs a step through its modifiers and stores its result for later steps. `pathSuffix` tells apart the executions of
 * a step that its parent runs several times, such as `@2` for the second visit to a state.
 */
export function* runStep(outer: BlockContext, step: Step, pathSuffix?: string): Coroutine<Value> {
  outer.cancelScope.throwIfStopped();
  const plain = createStepContext(outer, step);
  const context = pathSuffix ? iterationContext(plain, pathSuffix, outer.frame) : plain;
  try {
    const result = yield* runWithModifiers(context);
    outer.frame.setResult(step.id, result);
    return result;
  } catch (thrown) {
    throw attributeFailure(context, thrown);
  }
}

function* skip(context: StepContext): Coroutine<Value> {
  if (countStep(context)) yield* pauseRun(context);
  emitEvent(context, { type: 'skipped' });
  return undefined;
}
