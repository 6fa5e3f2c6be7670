import { canonicalJson, isObject, ownField, type Value } from '../../expr/value.ts';
import type { ValuePath } from '../../plan/mask.ts';
import { membersOf, showPath, type Type } from '../../types/index.ts';

export interface ChangedField {
  /** Empty for the whole value. */
  field: string;
  path: ValuePath;
  before: Value;
  after: Value;
}

/**
 * Lists the fields in which two values differ. It names only fields that one of the types declares, because any other
 * key may be private data.
 */
export function changedFields(before: Value, after: Value, types: Type[], path: string[] = []): ChangedField[] {
  if (
    before === after ||
    (before !== undefined && after !== undefined && canonicalJson(before) === canonicalJson(after))
  )
    return [];
  const wholeChange = { field: showPath(path), path, before, after };
  if (!isObject(before) || !isObject(after)) return [wholeChange];
  const objects = types.flatMap(membersOf).filter((type) => type.kind === 'object');
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) => {
    const inner = objects.flatMap(({ fields }) => fields.get(key) ?? []);
    const found = changedFields(ownField(before, key), ownField(after, key), inner, [...path, key]);
    return inner.length > 0 || found.length === 0 ? found : wholeChange;
  });
}
