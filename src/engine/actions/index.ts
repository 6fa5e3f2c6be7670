// Dispatches a step's action to the code for its kind.
import { showExpr } from '../../expr/show.ts';
import { assertNever, type Value } from '../../expr/value.ts';
import type { ActionOf, StepAction } from '../../plan/step.ts';
import { say } from '../chat/speech.ts';
import { type Attempt, evaluateCondition, evaluateExpr, evaluateText, type StepContext } from '../context.ts';
import { fail, Returned } from '../exits.ts';
import type { Coroutine } from '../scheduler.ts';
import { runAgent } from './agent.ts';
import { runCall } from './call.ts';
import { runSplit, runSwitch } from './choice.ts';
import { runGroup } from './group.ts';
import { runParallel } from './parallel.ts';
import { runStates } from './states.ts';
import { awaitApproval, awaitEvent, runSleep } from './waits.ts';

/** Runs one attempt of the action of the step in `context`. */
export function runAction(context: StepContext, attempt: Attempt): Coroutine<Value> {
  const { action } = context.site.step;
  switch (action.kind) {
    case 'call':
      return runCall(context, action, attempt);
    case 'agent':
      return runAgent(context, action);
    case 'value':
      return finishedTask(evaluateExpr(context, action.value));
    case 'steps':
      return runGroup(context, action);
    case 'parallel':
      return runParallel(context, action);
    case 'switch':
      return runSwitch(context, action);
    case 'split':
      return runSplit(context, action);
    case 'states':
      return runStates(context, action);
    case 'approval':
      return awaitApproval(context, action, attempt);
    case 'wait':
      return awaitEvent(context, action, attempt);
    case 'say':
      return finishedTask(say(context, evaluateText(context, action.text)));
    case 'sleep':
      return runSleep(context, action);
    case 'check':
      return finishedTask(runCheck(context, action, attempt));
    case 'return':
      throw new Returned(evaluateExpr(context, action.value));
    default:
      return assertNever(action);
  }
}

/** Whether an action's result consists only of the results of the steps inside it, so that events need not repeat it. */
export function gathersResults(action: StepAction): boolean {
  switch (action.kind) {
    case 'steps':
      return !('result' in action);
    case 'parallel':
    case 'switch':
    case 'split':
    case 'states':
      return true;
    case 'call':
    case 'agent':
    case 'value':
    case 'approval':
    case 'wait':
    case 'say':
    case 'sleep':
    case 'check':
    case 'return':
      return false;
    default:
      return assertNever(action);
  }
}

// biome-ignore lint/correctness/useYield: the task has its result already, so it never suspends
function* finishedTask(result: Value): Coroutine<Value> {
  return result;
}

function runCheck(context: StepContext, { condition, code }: ActionOf<'check'>, { message }: Attempt): null {
  if (evaluateCondition(context, condition)) return null;
  return fail(code ?? 'check', message ?? `This does not hold: ${showExpr(condition)}`);
}
