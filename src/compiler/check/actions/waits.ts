import type { ActionOf } from '../../../plan/step.ts';
import { NULL, objectOf, STRING, type Type, typeOfValue, unionOf } from '../../../types/index.ts';
import type { CheckContext } from '../context.ts';
import { checkAsText } from '../step-expressions.ts';
import { declaredType } from '../typing.ts';

export function checkApproval(context: CheckContext, { message, form }: ActionOf<'approval'>): Type {
  checkAsText(context, message);
  const data = form === undefined ? NULL : declaredType(form, 'read', context.origins);
  return objectOf({ by: STRING, comment: unionOf([STRING, NULL]), data });
}

/** One member for each event, so that comparing `event` picks the type of `data`. */
export function checkWait(context: CheckContext, { events }: ActionOf<'wait'>): Type {
  return unionOf(
    events.map(({ event, key, schema }) => {
      checkAsText(context, key);
      return objectOf({ event: typeOfValue(event), data: declaredType(schema, 'read', context.origins) });
    }),
  );
}
