import type { Value } from '../../expr/value.ts';
import type { ActionOf, Step } from '../../plan/step.ts';
import { emitEvent, evaluateCondition, type StepContext } from '../context.ts';
import type { Task } from '../scheduler.ts';

export function runSwitch(context: StepContext, { steps }: ActionOf<'switch'>): Task<Value> {
  return runArm(
    context,
    steps.find((arm) => !arm.disabled && (!arm.if || evaluateCondition(context, arm.if))),
  );
}

export function* runArm(context: StepContext, arm: Step | undefined): Task<Value> {
  emitEvent(context, { type: 'chose', arm: arm?.id ?? null });
  return arm && (yield* context.runStep(context, arm));
}
