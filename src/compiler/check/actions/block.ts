import { type Block, SKILL_ATTEMPT_ID, SKILL_ENSURES_ID, SKILL_STEPS_ID, type Step } from '../../../plan/step.ts';
import {
  ABSENT,
  absentAsNull,
  ERROR,
  isSubtype,
  NEVER,
  NULL,
  orAbsent,
  type Type,
  unionOf,
} from '../../../types/index.ts';
import { childPlace } from '../../diagnostics/diagnostic.ts';
import { checkAssignable, type SuppliedValue } from '../assignability.ts';
import { atSlot, bindLocals, type CheckContext, type CheckResult, declaredType, withFacts } from '../context.ts';
import type { StepNode } from '../control-flow/step-tree.ts';
import { ERROR_OBJECT } from '../root-names.ts';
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

/** Checks a group. Those that a skill's card is lowered to each do a little more. */
export function checkGroup(context: CheckContext, block: Block): CheckResult {
  switch (context.spot.node.step.id) {
    case SKILL_STEPS_ID:
      return checkWork(context, block);
    case SKILL_ENSURES_ID:
      return checkBlock(
        bindLocals(context, 'ensures', { result: context.unit.outline.byId.get(SKILL_STEPS_ID)?.result ?? ERROR }),
        block,
      );
    case SKILL_ATTEMPT_ID:
      return checkBlock(context, block, bindLocals(context, 'rollback', { error: ERROR_OBJECT }));
    default:
      return checkBlock(context, block);
  }
}

/** Checks the steps that give a definition its result, and gives the type of all that they can end with. */
export function checkBody(context: CheckContext, block: Block): { type: Type; after: CheckResult['after'] } {
  const { definition, outline, returns } = context.unit;
  const { type, after, result } = checkBlock(context, block);
  const last = block.steps.at(-1);
  const isChecked = definition.kind === 'agent' || last?.id === SKILL_ATTEMPT_ID;
  if (result) checkResult(context, result);
  else if (after && last && !isChecked) checkLastStep(context, outline.of(last), type);
  return { type: absentAsNull(unionOf([...returns.values(), type])), after };
}

function checkWork(context: CheckContext, block: Block): CheckResult {
  const { definition, returns } = context.unit;
  const { type, after } = checkBody(context, block);
  const isAbstract = definition.kind === 'skill' && definition.abstract;
  const declared = definition.output !== undefined && declaredType(definition.output, 'read', context.origins);
  return { type: declared || (isAbstract ? ERROR : type), after: returns.size > 0 ? context : after };
}

/** What a workflow or skill ends with must fit its `output`. */
export function checkResult(context: CheckContext, given: SuppliedValue): void {
  const { definition } = context.unit;
  if (definition.output === undefined) return;
  const output = declaredType(definition.output, 'passed', context.origins);
  const expected = isSubtype(NULL, output) ? orAbsent(output) : output;
  const declared = childPlace(context.origins.of(definition), 'output');
  checkAssignable(context, given, expected, {
    role: 'result',
    owner: `the \`output\` of \`${definition.name}\``,
    declared,
  });
}

/** Without `result`, the last step gives it. */
export function checkLastStep(context: CheckContext, { step }: StepNode, type: Type): void {
  const { action, if: condition, disabled, forEach, fallback, expect } = step;
  const isWritten = action.kind === 'value' && !(condition || disabled || forEach || fallback || expect !== undefined);
  const skips = condition || disabled ? ', and it may be skipped' : '';
  const note = `Without \`result\`, the last step \`${step.id}\` gives the result${skips}.`;
  const at = context.origins.of(action.kind === 'call' ? action.target : step);
  checkResult(context, isWritten ? { type, expr: action.value } : { type, at, note });
}
