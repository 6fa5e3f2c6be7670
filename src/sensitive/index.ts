// Which data is sensitive, worked out from a plan alone: the compiler's check and the runtime's masks share it.
import type { Plan } from '../plan/plan.ts';
import { type Ref, refKey } from '../plan/reference.ts';
import { PlannedRun, type RunSensitivity } from './run.ts';
import { Summaries } from './summaries.ts';

export { isSensitive, masked, sensitivePaths } from './paths.ts';
export { ALL_SENSITIVE } from './run.ts';
export type { Taint } from './taint.ts';
export type { RunSensitivity };

export interface Sensitivity {
  ofRun(target: Ref): RunSensitivity;
}

const known = new WeakMap<Plan, Sensitivity>();

export function sensitivityOf(plan: Plan): Sensitivity {
  const sensitivity = known.get(plan) ?? analyse(plan);
  known.set(plan, sensitivity);
  return sensitivity;
}

function analyse(plan: Plan): Sensitivity {
  const summaries = new Summaries(plan);
  const runs = new Map<string, RunSensitivity>();
  return {
    ofRun(target) {
      const run = runs.get(refKey(target)) ?? new PlannedRun(summaries, target);
      runs.set(refKey(target), run);
      return run;
    },
  };
}
