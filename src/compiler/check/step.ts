import type { Step } from '../../plan/step.ts';
import { orAbsent } from '../../types/index.ts';
import { type Context, given, type Outcome, type StepOutcome } from './context.ts';
import { checkAsText, checkTest } from './expressions.ts';
import { checkAttempts } from './modifiers/attempt.ts';
import { withFallback } from './modifiers/fallback.ts';
import { forEachItem } from './modifiers/for-each.ts';
import { repeating } from './modifiers/repeat.ts';

/** Checks a step through its modifiers, from the outside in, as the interpreter runs them. */
export function checkStep(around: Context, step: Step): StepOutcome {
  const node = around.unit.outline.of(step);
  const context: Context = { ...around, spot: { node, slot: 'start' } };
  const branches = step.if && checkTest(context, step.if);
  node.guard = step.if && { conditions: context.unit.conditions.partsOf(step.if, true, context.binders) };
  const { type, after } = items(branches ? given(context, branches.whenTrue) : context);
  node.result = type;
  if (step.disabled) return { type: orAbsent(type), after: around };
  if (!branches) return { type, after };
  const skipped = branches.whenFalse;
  return { type: orAbsent(type), after: after ? around : skipped, taken: { type, after }, skipped };
}

function items(context: Context): Outcome {
  const { forEach } = context.spot.node.step;
  return forEach ? forEachItem(context, forEach, recovered) : recovered(context);
}

function recovered(context: Context): Outcome {
  const { lock, fallback, repeat } = context.spot.node.step;
  checkAsText(context, lock);
  const outcome = repeat ? repeating(context, repeat, checkAttempts) : checkAttempts(context);
  return fallback ? withFallback(context, fallback, outcome) : outcome;
}
