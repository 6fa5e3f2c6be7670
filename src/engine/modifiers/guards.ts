import type { Value } from '../../expr/value.ts';
import { showDuration } from '../../plan/duration.ts';
import { CancelScope } from '../cancel-scope.ts';
import type { StepContext, StepWork } from '../context.ts';
import { Deadline } from '../deadline.ts';
import { Failed, Stopped } from '../exits.ts';
import { createRequest } from '../requests.ts';
import type { Task } from '../scheduler.ts';

export function* withTimeout(context: StepContext, duration: number, work: StepWork): Task<Value> {
  const { machine } = context;
  const zone = new CancelScope(context.zone);
  const timer = createRequest(context, 'timeout', { kind: 'timer', due: machine.now + duration, purpose: 'timeout' });
  const deadline = new Deadline(machine, timer, () => zone.stop('now'));
  try {
    return yield* work({ ...context, zone, deadlines: [...context.deadlines, deadline] });
  } catch (thrown) {
    if (!(thrown instanceof Stopped) || context.zone.stopped || !deadline.expired) throw thrown;
    throw new Failed({ code: 'timeout', message: `Timed out after ${showDuration(duration)}.` }).absorbing(thrown);
  } finally {
    deadline.clear();
    zone.close();
  }
}
