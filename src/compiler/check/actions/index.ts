import { ERROR, NEVER, NULL } from '../../../types/index.ts';
import type { CheckContext, CheckResult } from '../context.ts';
import { checkResult } from '../result.ts';
import { checkStepCondition, checkValue } from '../step-expressions.ts';
import { checkAgent } from './agent.ts';
import { checkSplit, checkSwitch } from './branches.ts';
import { checkCall } from './calls.ts';
import { checkGroup } from './group.ts';
import { checkParallel } from './parallel.ts';
import { checkStates } from './states.ts';
import { checkApproval, checkWait } from './waits.ts';

const NEVER_COMPLETES: CheckResult = { type: NEVER, after: undefined };

export function checkAction(context: CheckContext): CheckResult {
  const { step } = context.spot.node;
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
      context.unit.returns.set(step, value.type);
      return NEVER_COMPLETES;
    }
  }
}
