import { isSubtype, NULL, orAbsent, type Type } from '../../types/index.ts';
import { childPlace } from '../diagnostics/finding.ts';
import type { Context } from './context.ts';
import { checkFit, type Given } from './fit.ts';
import type { Node } from './reach/outline.ts';
import { declaredType } from './typing.ts';

/** What a workflow or skill ends with must fit its `output`. */
export function checkResult(context: Context, given: Given): void {
  const { definition } = context.unit;
  if (definition.output === undefined) return;
  const output = declaredType(definition.output, 'passed', context.origins);
  const expected = isSubtype(NULL, output) ? orAbsent(output) : output;
  const declared = childPlace(context.origins.of(definition), 'output');
  checkFit(context, given, expected, { role: 'result', owner: `the \`output\` of \`${definition.name}\``, declared });
}

/** Without `result`, the last step gives it. */
export function checkLastStep(context: Context, { step }: Node, type: Type): void {
  const { action, if: condition, disabled, forEach, fallback, expect } = step;
  const isWritten = action.kind === 'value' && !(condition || disabled || forEach || fallback || expect !== undefined);
  const skips = condition || disabled ? ', and it may be skipped' : '';
  const note = `Without \`result\`, the last step \`${step.id}\` gives the result${skips}.`;
  const at = context.origins.of(action.kind === 'call' ? action.target : step);
  checkResult(context, isWritten ? { type, expr: action.value } : { type, at, note });
}
