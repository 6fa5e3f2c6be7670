import { isObject, type Json } from '../expr/value.ts';
import { mask, type ValuePath } from '../plan/mask.ts';
import type { Plan } from '../plan/plan.ts';
import { type Ref, refKey } from '../plan/reference.ts';
import { type RunSensitivity, SummarizedRun } from './run.ts';
import { findMark } from './schema-marks.ts';
import { TaintSummaries } from './summaries.ts';
import { ANY_FIELD, CLEAN, computedFrom, STRUCTURE, type Taint, taintAtKey } from './taint.ts';

export { ALL_SENSITIVE } from './run.ts';
export type { RunSensitivity, Taint };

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

/** Whether anything in the value may be sensitive. */
export function isSensitive(taint: Taint): boolean {
  return findMark(computedFrom(taint)) !== undefined;
}

/** The outermost sensitive places in a real value. */
export function sensitivePaths(whole: Json, wholeTaint: Taint): ValuePath[] {
  const paths: ValuePath[] = [];
  const visit = (value: Json, taint: Taint, path: ValuePath): void => {
    if (isAllSensitive(value, taint)) return void paths.push(path);
    if (typeof value !== 'object' || value === null) return;
    const children: Iterable<[string | number, Json]> = Array.isArray(value) ? value.entries() : Object.entries(value);
    for (const [key, child] of children) {
      const part = taintAtKey(taint, key);
      if (part !== CLEAN) visit(child, part, [...path, key]);
    }
  };
  if (wholeTaint !== CLEAN) visit(whole, wholeTaint, []);
  return paths;
}

/** An object with a sensitive name in it cannot be shown field by field. */
function isAllSensitive(value: Json, taint: Taint): boolean {
  if (!isObject(value)) return findMark(taint) !== undefined;
  if (!findMark(taintAtKey(taint, STRUCTURE))) return false;
  return (
    taint.parts.size === 0 || taint.parts.has(ANY_FIELD) || Object.keys(value).some((key) => !taint.parts.has(key))
  );
}

export function maskSensitive(value: Json, taint: Taint): Json {
  return mask(value, sensitivePaths(value, taint));
}
