// Works out from a plan alone which data is sensitive, and masks that data in real values. The compiler's leak check
// and the runtime's masking share this analysis.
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

/** Returns the analysis of a plan. It is cached, and each definition is analyzed on first use. */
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

/** Returns the paths of the outermost sensitive parts of a value. */
export function sensitivePaths(root: Json, rootTaint: Taint): ValuePath[] {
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
  if (rootTaint !== CLEAN) visit(root, rootTaint, []);
  return paths;
}

/** Whether the value must be masked as a whole, as an object must if one of its field names is sensitive. */
function isAllSensitive(value: Json, taint: Taint): boolean {
  if (!isObject(value)) return findMark(taint) !== undefined;
  if (!findMark(taintAtKey(taint, STRUCTURE))) return false;
  return (
    taint.parts.size === 0 || taint.parts.has(ANY_FIELD) || Object.keys(value).some((key) => !taint.parts.has(key))
  );
}

/** Returns a copy of the value with its sensitive parts masked. */
export function maskSensitive(value: Json, taint: Taint): Json {
  return mask(value, sensitivePaths(value, taint));
}
