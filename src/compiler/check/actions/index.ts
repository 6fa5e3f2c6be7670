// Type-checks a step's action. The simple kinds are handled here, and the others in the files beside this one.
import { assertNever } from '../../../expr/value.ts';
import type { ActionOf } from '../../../plan/step.ts';
import { ERROR, NEVER, NULL, objectOf, STRING, type Type, typeOfValue, unionOf } from '../../../types/index.ts';
import { type CheckContext, type CheckResult, declaredType } from '../context.ts';
import { checkAsText, checkStepCondition, checkValue } from '../step-expressions.ts';
import { checkGroup, checkResult } from './block.ts';
import { checkParallel, checkSplit, checkSwitch } from './branches.ts';
import { checkAgent, checkCall } from './calls.ts';
import { checkStates } from './states.ts';

const NEVER_COMPLETES: CheckResult = { type: NEVER, after: undefined };

/** Checks the action of the step at the context's position, ignoring the step's modifiers. */
export function checkAction(context: CheckContext): CheckResult {
  const { step } = context.position.node;
  const { action } = step;
  if (context.origins.isBroken(action)) return { type: ERROR, after: context };
  switch (action.kind) {
    case 'call':
      return { type: checkCall(context, action), after: context };
    case 'agent':
      return { type: checkAgent(context, action), after: context };
    case 'value':
      return { type: checkValue(context, action.value).type, after: context };
    case 'steps':
      return checkGroup(context, action);
    case 'parallel':
      return checkParallel(context, action);
    case 'switch':
      return checkSwitch(context, action);
    case 'split':
      return checkSplit(context, action);
    case 'states':
      return checkStates(context, action);
    case 'approval':
      return { type: checkApproval(context, action), after: context };
    case 'wait':
      return { type: checkWait(context, action), after: context };
    case 'say':
      checkAsText(context, action.text);
      return { type: STRING, after: context };
    case 'sleep':
      return { type: NULL, after: context };
    case 'check': {
      const { condition } = action;
      const { whenTrue } = checkStepCondition(context, condition);
      return condition.t === 'literal' && condition.value === false ? NEVER_COMPLETES : { type: NULL, after: whenTrue };
    }
    case 'return': {
      const value = checkValue(context, action.value);
      checkResult(context, value);
      context.routine.returns.set(step, value.type);
      return NEVER_COMPLETES;
    }
    default:
      return assertNever(action);
  }
}

function checkApproval(context: CheckContext, { message, form }: ActionOf<'approval'>): Type {
  checkAsText(context, message);
  const data = form === undefined ? NULL : declaredType(form, 'read', context.origins);
  return objectOf({ by: STRING, comment: unionOf([STRING, NULL]), data });
}

/** Returns a union with one member per event, so that comparing `event` narrows the type of `data`. */
function checkWait(context: CheckContext, { events }: ActionOf<'wait'>): Type {
  return unionOf(
    events.map(({ event, key, schema }) => {
      checkAsText(context, key);
      return objectOf({ event: typeOfValue(event), data: declaredType(schema, 'read', context.origins) });
    }),
  );
}
