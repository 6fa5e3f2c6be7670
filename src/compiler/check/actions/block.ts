// Type-checks a sequence of steps: the body of a routine or of a `steps` group, with its `result` and `finally`.
import {
  type Block,
  type Modifier,
  SKILL_ATTEMPT_ID,
  SKILL_ENSURES_ID,
  SKILL_STEPS_ID,
  type Step,
} from '../../../plan/step.ts';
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

/** Checks a block. `finallyContext` is given for a skill's `rollback`, a `finally` that runs only after a failure. */
function checkBlock(
  context: CheckContext,
  block: Block,
  finallyContext = context,
): CheckResult & { result?: TypedExpression } {
  const body = checkSequence(context, block.steps);
  const result = block.result && checkValue(atSlot(withFacts(context, body.after ?? context), 'result'), block.result);
  const cleanup = block.finally && checkSequence(finallyContext, block.finally);
  const after = cleanup && !cleanup.after && finallyContext === context ? undefined : body.after;
  return { type: result?.type ?? (after ? body.type : NEVER), after, result };
}

function checkSequence(outer: CheckContext, steps: Step[]): CheckResult {
  let context = outer;
  let type = ABSENT;
  let terminator: Step | undefined;
  for (const [index, step] of steps.entries()) {
    const outcome = context.checkStep(context, step);
    type = outcome.type;
    if (outcome.after) context = withFacts(context, outcome.after);
    if (outcome.after || terminator) continue;
    terminator = step;
    const next = steps[index + 1];
    if (next) reportUnreachable(context, next, step);
  }
  return { type, after: terminator ? undefined : context };
}

function reportUnreachable({ origins, report }: CheckContext, step: Step, terminator: Step): void {
  report({
    code: 'unreachable-step',
    severity: 'warning',
    at: origins.of(step),
    message: `\`${step.id}\` never runs: \`${terminator.id}\` before it always returns or fails.`,
    hint: `Give \`${terminator.id}\` an \`if\`, or remove what follows it.`,
  });
}

/**
 * Checks a `steps` group. The compiler generates three special groups for a skill: one holds its steps, one runs
 * `ensures` with `result` in scope, and one runs `rollback` with `error` in scope.
 */
export function checkGroup(context: CheckContext, block: Block): CheckResult {
  switch (context.position.node.step.id) {
    case SKILL_STEPS_ID:
      return checkSkillSteps(context, block);
    case SKILL_ENSURES_ID:
      return checkBlock(
        bindLocals(context, 'ensures', { result: context.routine.tree.byId.get(SKILL_STEPS_ID)?.result ?? ERROR }),
        block,
      );
    case SKILL_ATTEMPT_ID:
      return checkBlock(context, block, bindLocals(context, 'rollback', { error: ERROR_OBJECT }));
    default:
      return checkBlock(context, block);
  }
}

/** Checks the block that gives a routine its result, and returns the union of all the results it can end with. */
export function checkBody(context: CheckContext, block: Block): { type: Type; after: CheckResult['after'] } {
  const { definition, tree, returns } = context.routine;
  const { type, after, result } = checkBlock(context, block);
  const last = block.steps.at(-1);
  const isChecked = definition.kind === 'agent' || last?.id === SKILL_ATTEMPT_ID;
  if (result) checkResult(context, result);
  else if (after && last && !isChecked) checkLastStep(context, tree.of(last), type);
  return { type: absentAsNull(unionOf([...returns.values(), type])), after };
}

/** Checks the group that holds a skill's own steps. A `return` leaves this group, and `ensures` still runs. */
function checkSkillSteps(context: CheckContext, block: Block): CheckResult {
  const { definition, returns } = context.routine;
  const { type, after } = checkBody(context, block);
  const isAbstract = definition.kind === 'skill' && definition.abstract;
  const declared = definition.output !== undefined && declaredType(definition.output, 'read', context.origins);
  return { type: declared || (isAbstract ? ERROR : type), after: returns.size > 0 ? context : after };
}

/** Checks a value that a routine ends with against the routine's `output`. */
export function checkResult(context: CheckContext, value: SuppliedValue): void {
  const { definition } = context.routine;
  if (definition.output === undefined) return;
  const output = declaredType(definition.output, 'passed', context.origins);
  const expected = isSubtype(NULL, output) ? orAbsent(output) : output;
  const declared = childPlace(context.origins.of(definition), 'output');
  checkAssignable(context, value, expected, {
    role: 'result',
    owner: `the \`output\` of \`${definition.name}\``,
    declared,
  });
}

/**
 * Whether each modifier can make the result of a `value` step differ from its expression. If none does, a mismatch is
 * reported inside the expression, which is more precise than reporting it at the step.
 */
const CHANGES_RESULT: Record<Modifier, boolean> = {
  disabled: true,
  if: true,
  forEach: true,
  fallback: true,
  expect: true,
  lock: false,
  repeat: false,
  retry: false,
  timeout: false,
  undo: false,
  message: false,
  after: false,
  weight: false,
  next: false,
};

const RESULT_MODIFIERS = (Object.keys(CHANGES_RESULT) as Modifier[]).filter((key) => CHANGES_RESULT[key]);

/** Checks the last step's result against `output`, for a routine that has no `result`. */
function checkLastStep(context: CheckContext, { step }: StepNode, type: Type): void {
  const { action, if: condition, disabled } = step;
  const isPlainValue = action.kind === 'value' && RESULT_MODIFIERS.every((key) => step[key] === undefined);
  const skipNote = condition || disabled ? ', and it may be skipped' : '';
  const note = `Without \`result\`, the last step \`${step.id}\` gives the result${skipNote}.`;
  const at = context.origins.of(action.kind === 'call' ? action.target : step);
  checkResult(context, isPlainValue ? { type, expr: action.value } : { type, at, note });
}
