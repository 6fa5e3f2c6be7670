import { ownField } from '../expr/fields.ts';
import { isObject, type Json, type Value } from '../expr/value.ts';

export interface ValueDifference {
  path: (string | number)[];
  expected: Json;
  found: Value;
}

/** Where a value is not as expected. Objects match on the keys given, lists item by item, and null takes absent too. */
export function differences(expected: Json, found: Value, path: ValueDifference['path'] = []): ValueDifference[] {
  if (isObject(expected) && isObject(found)) {
    return Object.entries(expected).flatMap(([key, inner]) => differences(inner, ownField(found, key), [...path, key]));
  }
  if (Array.isArray(expected) && Array.isArray(found) && expected.length === found.length) {
    return expected.flatMap((item, index) => differences(item, found[index], [...path, index]));
  }
  return expected === (found ?? null) ? [] : [{ path, expected, found }];
}
