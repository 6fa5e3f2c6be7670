import type { ForEach } from '../../../plan/step.ts';
import { absentAsNull, ERROR, hasKind, INTEGER, listOf, UNKNOWN } from '../../../types/index.ts';
import { bind, type Check, type Context, type Outcome } from '../context.ts';
import { itemsOf, leastLength } from '../expression/shapes.ts';
import { checkValue } from '../expressions.ts';
import { checkFit } from '../fit.ts';

const ANY_LIST = listOf(UNKNOWN);

export function forEachItem(context: Context, { items, as }: ForEach, work: Check): Outcome {
  const list = checkValue(context, items);
  checkFit(context, list, ANY_LIST, { role: 'value', owner: '`for_each`' });
  const item = hasKind(list.type, 'list') || list.type.kind === 'never' ? itemsOf(list.type) : ERROR;
  const { type } = work(bind(context, 'for_each', { index: INTEGER, [as]: item }));
  return { type: { kind: 'list', item: absentAsNull(type), minItems: leastLength(list.type) }, after: context };
}
