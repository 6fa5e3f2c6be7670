import type { Value } from '../../expr/value.ts';
import type { StepAction } from '../../plan/step.ts';
import { type Attempt, evaluateExpr, type StepContext } from '../context.ts';
import { Returned } from '../exits.ts';
import { awaitTimer } from '../requests.ts';
import type { Task } from '../scheduler.ts';
import { runAgent } from './agent.ts';
import { awaitApproval } from './approval.ts';
import { runCall } from './call.ts';
import { runCheck } from './check.ts';
import { runSplit } from './choice.ts';
import { runGroup } from './group.ts';
import { runParallel } from './parallel.ts';
import { runStates } from './states.ts';
import { runSwitch } from './switch.ts';
import { awaitEvent } from './waits.ts';

export function* runAction(context: StepContext, attempt: Attempt): Task<Value> {
  const { action } = context.site.step;
  switch (action.kind) {
    case 'call':
      return yield* runCall(context, action, attempt);
    case 'agent':
      return yield* runAgent(context, action);
    case 'value':
      return evaluateExpr(context, action.value);
    case 'steps':
      return yield* runGroup(context, action);
    case 'parallel':
      return yield* runParallel(context, action);
    case 'switch':
      return yield* runSwitch(context, action);
    case 'split':
      return yield* runSplit(context, action);
    case 'states':
      return yield* runStates(context, action);
    case 'approval':
      return yield* awaitApproval(context, action, attempt);
    case 'wait':
      return yield* awaitEvent(context, action, attempt);
    case 'sleep':
      yield* awaitTimer(context, 'sleep', action.duration);
      return null;
    case 'check':
      return runCheck(context, action, attempt);
    case 'return':
      throw new Returned(evaluateExpr(context, action.value));
  }
}

/** Whether the result is only made of the results of the steps inside. */
export function gathersResults(action: StepAction): boolean {
  return 'steps' in action && action.kind !== 'agent' && !('result' in action);
}
