import type { Block, Step } from '../../../plan/step.ts';
import { ABSENT, NEVER } from '../../../types/index.ts';
import { atSlot, type CheckContext, type CheckResult, withFacts } from '../context.ts';
import { checkValue, type TypedExpression } from '../step-expressions.ts';

/** The body of a workflow, a skill or a group. `cleaning` is for a `finally` that follows only a failure. */
export function checkBlock(
  context: CheckContext,
  block: Block,
  cleaning = context,
): CheckResult & { result?: TypedExpression } {
  const body = checkSequence(context, block.steps);
  const result = block.result && checkValue(atSlot(withFacts(context, body.after ?? context), 'result'), block.result);
  const cleanup = block.finally && checkSequence(cleaning, block.finally);
  const after = cleanup && !cleanup.after && cleaning === context ? undefined : body.after;
  return { type: result?.type ?? (after ? body.type : NEVER), after, result };
}

function checkSequence(around: CheckContext, steps: Step[]): CheckResult {
  let context = around;
  let type = ABSENT;
  let stopper: Step | undefined;
  for (const [index, step] of steps.entries()) {
    const outcome = context.checkStep(context, step);
    type = outcome.type;
    if (outcome.after) context = withFacts(context, outcome.after);
    if (outcome.after || stopper) continue;
    stopper = step;
    const next = steps[index + 1];
    if (next) reportUnreachable(context, next, step);
  }
  return { type, after: stopper ? undefined : context };
}

function reportUnreachable({ origins, report }: CheckContext, step: Step, stopper: Step): void {
  report({
    code: 'unreachable-step',
    severity: 'warning',
    at: origins.of(step),
    message: `\`${step.id}\` never runs: \`${stopper.id}\` before it always returns or fails.`,
    hint: `Give \`${stopper.id}\` an \`if\`, or remove what follows it.`,
  });
}
