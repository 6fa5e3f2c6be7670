import type { StepContext } from './context.ts';
import { fail } from './exits.ts';
import { awaitTimer } from './requests.ts';
import type { Task } from './scheduler.ts';

/** Steps inside steps, through calls too. Each level takes some stack. */
const MAX_DEPTH = 250;
/** After so many steps or so much effort without a request the run pauses, so that timeouts and other runs get a turn. */
const STEPS_BEFORE_PAUSE = 5_000;
const EFFORT_BEFORE_PAUSE = 500_000;

export function isOverStepLimit({ machine, countsSteps }: StepContext): boolean {
  return countsSteps && machine.stepsTaken > machine.plan.settings.limits.steps;
}

export function* countStep(context: StepContext): Task<void> {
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
  if (++machine.stepsSinceInput > STEPS_BEFORE_PAUSE || isOverEffort) yield* awaitTimer(context, 'pause', 0);
}
