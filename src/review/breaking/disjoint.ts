import { hasKind, literalOf, membersOf, type Type, withoutAbsent } from '../../types/index.ts';
import { type Edge, rangeOf, stated } from '../../types/limits.ts';
import { checkLiteral } from '../../types/literal.ts';

const MOST_DEPTH = 3;

/** A schema with `properties` or `items` and no `type` reads as an object or a list, yet a run lets other kinds by. */
export function hasImplicitType(type: Type): boolean {
  const isContainer = type.kind === 'object' || type.kind === 'list';
  return isContainer && !!type.origin && ['type', 'enum', 'const'].every((word) => stated(type, word).length === 0);
}

/** Whether it is proven that no value has both types. */
export function areDisjoint(left: Type, right: Type, depth = 0): boolean {
  return membersOf(left).every((a) => membersOf(right).every((b) => membersDisjoint(a, b, depth)));
}

function membersDisjoint(a: Type, b: Type, depth: number): boolean {
  if (a.kind === 'absent' || b.kind === 'absent') return a.kind !== b.kind;
  if (refuses(a, b) || refuses(b, a)) return true;
  if (a.kind === 'unknown' || b.kind === 'unknown') return false;
  if (a.kind !== b.kind) return !hasImplicitType(a) && !hasImplicitType(b);
  if (a.kind === 'number') return isBelow(rangeOf(a).high, rangeOf(b).low) || isBelow(rangeOf(b).high, rangeOf(a).low);
  if (a.kind !== 'object' || b.kind !== 'object' || depth >= MOST_DEPTH || (hasImplicitType(a) && hasImplicitType(b)))
    return false;
  const hasOwnField = (one: typeof a, other: typeof a): boolean =>
    [...one.fields].some(([name, field]) => {
      const theirs = other.fields.get(name);
      if (hasKind(field, 'absent')) return false;
      return theirs ? areDisjoint(field, withoutAbsent(theirs), depth + 1) : !other.inexact && !other.rest;
    });
  return hasOwnField(a, b) || hasOwnField(b, a);
}

function refuses(type: Type, single: Type): boolean {
  const value = single.kind === 'null' ? null : literalOf(single);
  if (value === undefined) return false;
  return literalOf(type) === undefined ? checkLiteral(type.origin, value) !== undefined : literalOf(type) !== value;
}

function isBelow(high: Edge, low: Edge): boolean {
  return high.at < low.at || (high.at === low.at && (high.open || low.open));
}
