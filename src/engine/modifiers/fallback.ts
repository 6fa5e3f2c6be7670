import type { Value } from '../../expr/value.ts';
import type { Fallback } from '../../plan/step.ts';
import { blame, note, type StepContext, type Work } from '../context.ts';
import { undoing } from '../effects.ts';
import { withLedger } from '../ledger.ts';
import type { Task } from '../scheduler.ts';
import { catches, errorValue } from './catches.ts';
import { checkExpectation } from './expect.ts';
import type { Rounds } from './repeat.ts';

export function withFallback(around: StepContext, fallback: Fallback, rounds: Rounds, work: Work): Task<Value> {
  return withLedger(around, { kind: 'fallback', step: around.site.address }, function* (context): Task<Value> {
    const { preceding } = context.branch;
    try {
      return yield* undoing<StepContext>(context, work);
    } catch (thrown) {
      const failed = blame(context, thrown);
      if (!catches(context, fallback.errors, failed)) throw failed;
      note(context, { type: 'recovering', error: failed.failure });
      context.ledger.offer();
      context.branch.preceding = preceding;
      const frame = context.frame.naming({ ...rounds, error: errorValue(failed.failure) });
      return checkExpectation(context, yield* context.runStep({ ...context, frame }, fallback.step));
    }
  });
}
