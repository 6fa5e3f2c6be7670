// The steps that run one of several arms: `switch` chooses by condition, and `split` by weight.
import { canonicalJson, type Value } from '../../expr/value.ts';
import type { ActionOf, Step } from '../../plan/step.ts';
import { emitEvent, evaluateBounded, evaluateCondition, type StepContext } from '../context.ts';
import type { Coroutine } from '../scheduler.ts';

export function runSwitch(context: StepContext, { steps }: ActionOf<'switch'>): Coroutine<Value> {
  return runArm(
    context,
    steps.find((arm) => !arm.disabled && (!arm.if || evaluateCondition(context, arm.if))),
  );
}

function* runArm(context: StepContext, arm: Step | undefined): Coroutine<Value> {
  emitEvent(context, { type: 'chose', arm: arm?.id ?? null });
  return arm && (yield* context.runStep(context, arm));
}

export function runSplit(context: StepContext, { steps, by }: ActionOf<'split'>): Coroutine<Value> {
  const { machine, site } = context;
  const pinned = machine.host.pinnedArm?.(site);
  const subject = by ? evaluateBounded(context, by) : machine.run.id;
  // The hash includes the step's id, so that two experiments on the same subjects are independent.
  const hashedArm = armAt(steps, hashToFraction(`${site.step.id}:${canonicalJson(subject)}`));
  return runArm(context, steps.find((arm) => arm.id === pinned) ?? hashedArm);
}

/**
 * Finds the arm for a fraction from 0 to 1. The arms cover that range in order, so giving the last arm more weight
 * moves subjects into it and none out of it.
 */
function armAt(steps: Step[], fraction: number): Step | undefined {
  const arms = steps.filter((arm) => !arm.disabled && arm.weight);
  const point = fraction * arms.reduce((sum, arm) => sum + (arm.weight ?? 0), 0);
  let edge = 0;
  return arms.find((arm) => {
    edge += arm.weight ?? 0;
    return point < edge;
  });
}

/** FNV-1a followed by MurmurHash3's finaliser. Changing the hash would move subjects between arms and break replay. */
export function hashToFraction(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return ((hash ^ (hash >>> 16)) >>> 0) / 2 ** 32;
}
