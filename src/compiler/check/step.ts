import type { Step } from '../../plan/step.ts';
import { orAbsent } from '../../types/index.ts';
import { type CheckContext, type CheckResult, type StepCheckResult, withFacts } from './context.ts';
import { checkAttempts } from './modifiers/attempt.ts';
import { checkFallback } from './modifiers/fallback.ts';
import { checkForEach } from './modifiers/for-each.ts';
import { checkRepeat } from './modifiers/repeat.ts';
import { checkAsText, checkStepCondition } from './step-expressions.ts';

/** Checks a step through its modifiers, from the outside in, as the interpreter runs them. */
export function checkStep(around: CheckContext, step: Step): StepCheckResult {
  const node = around.unit.outline.of(step);
  const context: CheckContext = { ...around, spot: { node, slot: 'start' } };
  const branches = step.if && checkStepCondition(context, step.if);
  node.guard = step.if && { conditions: context.unit.conditions.partsOf(step.if, true, context.binders) };
  const { type, after } = checkItems(branches ? withFacts(context, branches.whenTrue) : context);
  node.result = type;
  if (step.disabled) return { type: orAbsent(type), after: around };
  if (!branches) return { type, after };
  const skipped = branches.whenFalse;
  return { type: orAbsent(type), after: after ? around : skipped, taken: { type, after }, skipped };
}

function checkItems(context: CheckContext): CheckResult {
  const { forEach } = context.spot.node.step;
  return forEach ? checkForEach(context, forEach, checkItem) : checkItem(context);
}

function checkItem(context: CheckContext): CheckResult {
  const { lock, fallback, repeat } = context.spot.node.step;
  checkAsText(context, lock);
  const outcome = repeat ? checkRepeat(context, repeat, checkAttempts) : checkAttempts(context);
  return fallback ? checkFallback(context, fallback, outcome) : outcome;
}
