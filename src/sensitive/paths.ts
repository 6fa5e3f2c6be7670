import { isObject, type Json } from '../expr/value.ts';
import { mask, type ValuePath } from '../plan/mask.ts';
import { ANY_FIELD, STRUCTURE } from './keys.ts';
import { findMark } from './schema-marks.ts';
import { CLEAN, computedFrom, type Taint, taintAtKey } from './taint.ts';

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
