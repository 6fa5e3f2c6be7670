import type { ForEach } from '../../../plan/step.ts';
import { absentAsNull, ERROR, hasKind, INTEGER, listOf, UNKNOWN } from '../../../types/index.ts';
import { checkAssignable } from '../assignability.ts';
import { bindLocals, type CheckContext, type CheckResult, type InnerCheck } from '../context.ts';
import { itemsOf, minLengthOf } from '../expression/type-parts.ts';
import { checkValue } from '../step-expressions.ts';

const ANY_LIST = listOf(UNKNOWN);

export function checkForEach(context: CheckContext, { items, as }: ForEach, work: InnerCheck): CheckResult {
  const list = checkValue(context, items);
  checkAssignable(context, list, ANY_LIST, { role: 'value', owner: '`for_each`' });
  const item = hasKind(list.type, 'list') || list.type.kind === 'never' ? itemsOf(list.type) : ERROR;
  const { type } = work(bindLocals(context, 'for_each', { index: INTEGER, [as]: item }));
  return { type: { kind: 'list', item: absentAsNull(type), minItems: minLengthOf(list.type) }, after: context };
}
