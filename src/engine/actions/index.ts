import { showExpr } from '../../expr/show.ts';
import type { Value } from '../../expr/value.ts';
import type { ActionOf, StepAction } from '../../plan/step.ts';
import { type Attempt, evaluateCondition, evaluateExpr, type StepContext } from '../context.ts';
import { fail, Returned } from '../exits.ts';
import { awaitTimer } from '../requests.ts';
import type { Task } from '../scheduler.ts';
import { runAgent } from './agent.ts';
import { runCall } from './call.ts';
import { runSplit, runSwitch } from './choice.ts';
import { runGroup } from './group.ts';
import { runParallel } from './parallel.ts';
import { runStates } from './states.ts';
import { awaitApproval, awaitEvent } from './waits.ts';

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

export function runCheck(context: StepContext, { condition, code }: ActionOf<'check'>, { message }: Attempt): null {
  if (evaluateCondition(context, condition)) return null;
  return fail(code ?? 'check', message ?? `This does not hold: ${showExpr(condition)}`);
}
