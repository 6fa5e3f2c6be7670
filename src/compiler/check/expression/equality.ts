import {
  filterType,
  isInteger,
  literalOf,
  membersOf,
  NULL,
  type Type,
  typeOfValue,
  unionOf,
} from '../../../types/index.ts';
import { mapMembers, type Narrowing } from './facts.ts';
import { isNullish } from './type-parts.ts';

/** Whether some value of one type equals some value of the other. */
export function mayEqual(a: Type, b: Type): boolean {
  return membersOf(a).some((one) => membersOf(b).some((other) => membersMayEqual(one, other)));
}

function membersMayEqual(a: Type, b: Type): boolean {
  if ([a, b].some(({ kind }) => kind === 'unknown' || kind === 'error')) return true;
  if (isNullish(a) || isNullish(b)) return isNullish(a) && isNullish(b);
  if (a.kind !== b.kind) return false;
  const [left, right] = [literalOf(a), literalOf(b)];
  if (left !== undefined && right !== undefined) return left === right;
  if (left === undefined && right === undefined) return true;
  const [literal, wide] = left === undefined ? [b, a] : [a, b];
  return isInteger(literal) || !isInteger(wide);
}

/** For a value that equals one of type `other`. */
export function narrowToEqual(other: Type): Narrowing {
  const others = membersOf(other);
  return (type) =>
    mapMembers(type, (member) => {
      const matches = others.filter((candidate) => membersMayEqual(member, candidate));
      if (matches.length > 0 && (literalOf(member) !== undefined || !matches.every(hasSingleValue))) return member;
      return unionOf(matches.map((match) => (isNullish(member) ? member : isNullish(match) ? NULL : match)));
    });
}

/** For a value that differs from one of type `other`, which says something only if that type has one value. */
export function narrowToUnequal(other: Type): Narrowing {
  const others = membersOf(other);
  if (others.length > 0 && others.every(isNullish)) return (type) => filterType(type, (member) => !isNullish(member));
  const value = literalOf(other);
  if (value === undefined) return (type) => type;
  return (type) =>
    mapMembers(
      filterType(type, (member) => literalOf(member) !== value),
      (member) => (member.kind === 'boolean' && typeof value === 'boolean' ? typeOfValue(!value) : member),
    );
}

function hasSingleValue(member: Type): boolean {
  return isNullish(member) || literalOf(member) !== undefined;
}
