// Which data is sensitive, worked out from a plan alone: the compiler's check and the runtime's masks share it.
import type { Plan } from '../plan/plan.ts';
import { type Ref, refKey } from '../plan/reference.ts';
import { type RunSensitivity, SummarizedRun } from './run.ts';
import { TaintSummaries } from './summaries.ts';

export { isSensitive, maskSensitive, sensitivePaths } from './paths.ts';
export { ALL_SENSITIVE } from './run.ts';
export type { Taint } from './taint.ts';
export type { RunSensitivity };

export interface Sensitivity {
  ofRun(target: Ref): RunSensitivity;
}

const sensitivityCache = new WeakMap<Plan, Sensitivity>();

export function sensitivityOf(plan: Plan): Sensitivity {
  const sensitivity = sensitivityCache.get(plan) ?? analyzePlan(plan);
  sensitivityCache.set(plan, sensitivity);
  return sensitivity;
}

function analyzePlan(plan: Plan): Sensitivity {
  const summaries = new TaintSummaries(plan);
  const runs = new Map<string, RunSensitivity>();
  return {
    ofRun(target) {
      const run = runs.get(refKey(target)) ?? new SummarizedRun(summaries, target);
      runs.set(refKey(target), run);
      return run;
    },
  };
}
