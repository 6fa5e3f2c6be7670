import { isObject, type Json } from '../expr/value.ts';
import { mask, type ValuePath } from '../plan/mask.ts';
import { FIELD, NAMES } from './keys.ts';
import { markIn } from './marks.ts';
import { CLEAN, computedFrom, partOf, type Taint } from './taint.ts';

/** Whether anything in the value may be sensitive. */
export function isSensitive(taint: Taint): boolean {
  return markIn(computedFrom(taint)) !== undefined;
}

/** The outermost sensitive places in a real value. */
export function sensitivePaths(whole: Json, wholeTaint: Taint): ValuePath[] {
  const paths: ValuePath[] = [];
  const visit = (value: Json, taint: Taint, path: ValuePath): void => {
    if (isAllSensitive(value, taint)) return void paths.push(path);
    if (typeof value !== 'object' || value === null) return;
    const children: Iterable<[string | number, Json]> = Array.isArray(value) ? value.entries() : Object.entries(value);
    for (const [key, child] of children) {
      const part = partOf(taint, key);
      if (part !== CLEAN) visit(child, part, [...path, key]);
    }
  };
  if (wholeTaint !== CLEAN) visit(whole, wholeTaint, []);
  return paths;
}

/** An object with a sensitive name in it cannot be shown field by field. */
function isAllSensitive(value: Json, taint: Taint): boolean {
  if (!isObject(value)) return markIn(taint) !== undefined;
  if (!markIn(partOf(taint, NAMES))) return false;
  return taint.parts.size === 0 || taint.parts.has(FIELD) || Object.keys(value).some((key) => !taint.parts.has(key));
}

export function masked(value: Json, taint: Taint): Json {
  return mask(value, sensitivePaths(value, taint));
}
