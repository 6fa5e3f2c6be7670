import type { Value } from '../../expr/value.ts';
import type { Fallback } from '../../plan/step.ts';
import { attributeFailure, emitEvent, type StepContext, type StepWork } from '../context.ts';
import type { Task } from '../scheduler.ts';
import { withUndoScope } from '../undo-scope.ts';
import { withLedger } from '../write-ledger.ts';
import { catchesFailure, errorValue } from './catches.ts';
import { checkExpectation } from './expect.ts';
import type { RepeatState } from './repeat.ts';

export function withFallback(
  around: StepContext,
  fallback: Fallback,
  rounds: RepeatState,
  work: StepWork,
): Task<Value> {
  return withLedger(around, { kind: 'fallback', step: around.site.address }, function* (context): Task<Value> {
    const { preceding } = context.branch;
    try {
      return yield* withUndoScope<StepContext>(context, work);
    } catch (thrown) {
      const failed = attributeFailure(context, thrown);
      if (!catchesFailure(context, fallback.errors, failed)) throw failed;
      emitEvent(context, { type: 'recovering', error: failed.failure });
      context.ledger.offer();
      context.branch.preceding = preceding;
      const frame = context.frame.naming({ ...rounds, error: errorValue(failed.failure) });
      return checkExpectation(context, yield* context.runStep({ ...context, frame }, fallback.step));
    }
  });
}
