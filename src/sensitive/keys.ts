/** Any field of an object, whatever its name. */
export const ANY_FIELD = Symbol('field');
/** Any item of a list, whatever its position. */
export const ANY_ITEM = Symbol('item');
/** What can be learnt of a value without reading a part of it: its kind, and the names of its fields. */
export const STRUCTURE = Symbol('names');

/** A part of a value: a field by name, an item by position, or one of the above. */
export type PartKey = string | number | symbol;

/** The key that stands for this one where it is not named itself. */
export function wildcardOf(key: PartKey): PartKey | undefined {
  if (typeof key === 'symbol') return undefined;
  return typeof key === 'string' ? ANY_FIELD : ANY_ITEM;
}

export function isCoveredBy(key: PartKey, keys: Pick<ReadonlySet<PartKey>, 'has'>): boolean {
  return keys.has(key) || keys.has(wildcardOf(key) ?? key);
}

export function keyText(key: PartKey): string {
  return typeof key === 'symbol' ? key.toString() : JSON.stringify(key);
}
