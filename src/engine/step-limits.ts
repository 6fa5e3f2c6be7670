// Enforces the limits on a run's number of steps and depth, and keeps a busy run from blocking its host.
import type { StepContext } from './context.ts';
import { fail } from './exits.ts';
import { awaitTimer } from './requests.ts';
import type { Coroutine } from './scheduler.ts';

/** How deeply steps may nest, including through calls. Each level uses some of the JavaScript stack. */
const MAX_DEPTH = 250;
/**
 * A run pauses after this many steps, or this much expression effort, without any input from the host. The pause lets
 * timeouts fire and other runs proceed. Pauses are journalled, so changing these numbers breaks replay.
 */
const STEPS_BEFORE_PAUSE = 5_000;
const EFFORT_BEFORE_PAUSE = 500_000;

export function isOverStepLimit({ machine, countsSteps }: StepContext): boolean {
  return countsSteps && machine.stepsTaken > machine.plan.settings.limits.steps;
}

/**
 * Counts a step against the run's limits, and returns whether the caller must `pauseRun` before it goes on. It is not
 * a generator, as it runs for every step and seldom asks for a pause.
 */
export function countStep(context: StepContext): boolean {
  const { machine } = context;
  if (context.countsSteps) machine.stepsTaken++;
  if (isOverStepLimit(context)) {
    fail(
      'limit',
      `The run took more than ${machine.plan.settings.limits.steps} steps. Raise limits.steps in tenon.yaml.`,
    );
  }
  if (context.depth > MAX_DEPTH)
    fail(
      'limit',
      `Steps and calls are nested more than ${MAX_DEPTH} deep, which is a fixed limit. Make the calls one after another.`,
    );
  const isOverEffort = machine.effortSinceInput > EFFORT_BEFORE_PAUSE && !machine.isFormat1;
  return ++machine.stepsSinceInput > STEPS_BEFORE_PAUSE || isOverEffort;
}

/** Returns control to the host for a moment, through a timer that is due at once. */
export function pauseRun(context: StepContext): Coroutine<void> {
  return awaitTimer(context, 'pause', 0);
}
