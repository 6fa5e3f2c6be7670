import { isSubtype, NULL, orAbsent, type Type } from '../../types/index.ts';
import { childPlace } from '../diagnostics/finding.ts';
import { checkAssignable, type SuppliedValue } from './assignability.ts';
import type { CheckContext } from './context.ts';
import type { StepNode } from './control-flow/step-tree.ts';
import { declaredType } from './typing.ts';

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
