import type { Value } from '../../expr/value.ts';
import type { Action } from '../../plan/step.ts';
import { delay } from '../ask.ts';
import { type Attempt, compute, type StepContext } from '../context.ts';
import { Returned } from '../exits.ts';
import type { Task } from '../scheduler.ts';
import { runAgent } from './agent.ts';
import { awaitApproval } from './approval.ts';
import { call } from './call.ts';
import { check } from './check.ts';
import { runGroup } from './group.ts';
import { runParallel } from './parallel.ts';
import { runSplit } from './split.ts';
import { runStates } from './states.ts';
import { runSwitch } from './switch.ts';
import { awaitEvent } from './wait.ts';

export function* perform(context: StepContext, attempt: Attempt): Task<Value> {
  const { action } = context.site.step;
  switch (action.kind) {
    case 'call':
      return yield* call(context, action, attempt);
    case 'agent':
      return yield* runAgent(context, action);
    case 'value':
      return compute(context, action.value);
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
      yield* delay(context, 'sleep', action.duration);
      return null;
    case 'check':
      return check(context, action, attempt);
    case 'return':
      throw new Returned(compute(context, action.value));
  }
}

/** Whether the result is only made of the results of the steps inside. */
export function gathersResults(action: Action): boolean {
  return 'steps' in action && action.kind !== 'agent' && !('result' in action);
}
