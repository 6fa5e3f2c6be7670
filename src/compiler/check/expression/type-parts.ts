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

/** What reading a field gives, where it may be read. An object that is known to lack it gives undefined too. */
export function declaredField(member: Type, name: string): Type | undefined {
  if (member.kind === 'list' || member.kind === 'string') return name === 'length' ? INTEGER : undefined;
  if (member.kind !== 'object') return undefined;
  const field = member.fields.get(name);
  if (field) return field;
  const rest = restOf(member, name);
  return rest && orAbsent(rest);
}

/** The type of every value in an object. */
export function valuesOf(object: ObjectShape): Type {
  return withoutAbsent(unionOf([...object.fields.values(), actualRest(object)]));
}

function listsIn(type: Type): ListShape[] {
  return membersOf(type).filter((member) => member.kind === 'list');
}

/** The type of every item in the lists that a value may be. */
export function itemsOf(type: Type): Type {
  if (type.kind === 'error') return type;
  return unionOf(listsIn(type).flatMap((list) => [...(list.prefix ?? []), list.item]));
}

export function minLengthOf(type: Type): number {
  const lengths = listsIn(type).map((list) => list.minItems ?? 0);
  return lengths.length > 0 ? lengths.reduce((a, b) => Math.min(a, b)) : 0;
}

/** The item at a position, which counts from the end if it is negative. Without a position, any item or none. */
export function itemAt(list: ListShape, position?: number): Type {
  const { prefix = [], item, minItems = 0 } = list;
  if (position === undefined || !Number.isInteger(position)) return orAbsent(itemsOf(list));
  const isFixed = item.kind === 'never' && prefix.length === minItems;
  const found = position >= 0 ? (prefix[position] ?? item) : isFixed ? (prefix.at(position) ?? NEVER) : itemsOf(list);
  return position < minItems && -position <= minItems ? found : orAbsent(found);
}

/** Lists laid end to end. It claims one item at most, so that a list which grows in `reduce` settles on a type. */
export function concatenatedListType(parts: Type[]): Type {
  return {
    kind: 'list',
    item: unionOf(parts.map(itemsOf)),
    minItems: Number(parts.some((part) => minLengthOf(part) > 0)),
  };
}
