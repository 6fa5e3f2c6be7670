// Looks up the types of the parts of a value: an object's fields, and a list's items and length.
import {
  actualRest,
  filterType,
  INTEGER,
  type ListShape,
  membersOf,
  NEVER,
  type ObjectShape,
  orAbsent,
  restOf,
  type Type,
  unionOf,
  withoutAbsent,
} from '../../../types/index.ts';

export function isNullish(member: Type): boolean {
  return member.kind === 'null' || member.kind === 'absent';
}

export function withoutNullish(type: Type): Type {
  return filterType(type, (member) => !isNullish(member));
}

/** Returns the type of a field, or undefined if the type does not declare the field and so it may not be read. */
export function declaredField(member: Type, name: string): Type | undefined {
  if (member.kind === 'list' || member.kind === 'string') return name === 'length' ? INTEGER : undefined;
  if (member.kind !== 'object') return undefined;
  const field = member.fields.get(name);
  if (field) return field;
  const rest = restOf(member, name);
  return rest && orAbsent(rest);
}

/** Returns the union of the types of an object's field values. */
export function valuesOf(object: ObjectShape): Type {
  return withoutAbsent(unionOf([...object.fields.values(), actualRest(object)]));
}

function listsIn(type: Type): ListShape[] {
  return membersOf(type).filter((member) => member.kind === 'list');
}

/** Returns the union of the item types of all the lists in a type. */
export function itemsOf(type: Type): Type {
  if (type.kind === 'error') return type;
  return unionOf(listsIn(type).flatMap((list) => [...(list.prefix ?? []), list.item]));
}

/** Returns how many items a list of this type is certain to have. */
export function minLengthOf(type: Type): number {
  const lengths = listsIn(type).map((list) => list.minItems ?? 0);
  return lengths.length > 0 ? lengths.reduce((a, b) => Math.min(a, b)) : 0;
}

/**
 * Returns the type of the item at a position, which counts from the end if it is negative. Without a position, the
 * result is any item or absent.
 */
export function itemAt(list: ListShape, position?: number): Type {
  const { prefix = [], item, minItems = 0 } = list;
  if (position === undefined || !Number.isInteger(position)) return orAbsent(itemsOf(list));
  const isFixed = item.kind === 'never' && prefix.length === minItems;
  const found = position >= 0 ? (prefix[position] ?? item) : isFixed ? (prefix.at(position) ?? NEVER) : itemsOf(list);
  return position < minItems && -position <= minItems ? found : orAbsent(found);
}

/**
 * Returns the type of lists joined end to end. Its `minItems` is at most 1, so that the type of a list which grows in a
 * `reduce` stops changing.
 */
export function concatenatedListType(parts: Type[]): Type {
  return {
    kind: 'list',
    item: unionOf(parts.map(itemsOf)),
    minItems: Number(parts.some((part) => minLengthOf(part) > 0)),
  };
}
