// Proves that two types have no value in common, which is needed to compare `not` and `oneOf`.

import { keywordValues, literalProblem, type RangeBound, rangeOf } from '../../types/constraints.ts';
import { hasKind, literalOf, membersOf, type Type, withoutAbsent } from '../../types/index.ts';

const MAX_DEPTH = 3;

/**
 * Whether a type is an object or a list only because its schema has `properties` or `items`, with no `type`. At run
 * time such a schema also accepts every other kind of value.
 */
export function hasImplicitType(type: Type): boolean {
  const isContainer = type.kind === 'object' || type.kind === 'list';
  return (
    isContainer && !!type.origin && ['type', 'enum', 'const'].every((word) => keywordValues(type, word).length === 0)
  );
}

/** Whether it is proven that no value has both types. */
export function areDisjoint(left: Type, right: Type, depth = 0): boolean {
  return membersOf(left).every((a) => membersOf(right).every((b) => membersDisjoint(a, b, depth)));
}

function membersDisjoint(a: Type, b: Type, depth: number): boolean {
  if (a.kind === 'absent' || b.kind === 'absent') return a.kind !== b.kind;
  if (rejectsLiteral(a, b) || rejectsLiteral(b, a)) return true;
  if (a.kind === 'unknown' || b.kind === 'unknown') return false;
  if (a.kind !== b.kind) return !hasImplicitType(a) && !hasImplicitType(b);
  if (a.kind === 'number') return isBelow(rangeOf(a).high, rangeOf(b).low) || isBelow(rangeOf(b).high, rangeOf(a).low);
  if (a.kind !== 'object' || b.kind !== 'object' || depth >= MAX_DEPTH || (hasImplicitType(a) && hasImplicitType(b)))
    return false;
  const hasDistinguishingField = (one: typeof a, other: typeof a): boolean =>
    [...one.fields].some(([name, field]) => {
      const theirs = other.fields.get(name);
      if (hasKind(field, 'absent')) return false;
      return theirs ? areDisjoint(field, withoutAbsent(theirs), depth + 1) : !other.inexact && !other.rest;
    });
  return hasDistinguishingField(a, b) || hasDistinguishingField(b, a);
}

/** Whether `single` has only one value, and `type` rejects that value. */
function rejectsLiteral(type: Type, single: Type): boolean {
  const value = single.kind === 'null' ? null : literalOf(single);
  if (value === undefined) return false;
  return literalOf(type) === undefined ? literalProblem(type.origin, value) !== undefined : literalOf(type) !== value;
}

function isBelow(high: RangeBound, low: RangeBound): boolean {
  return high.at < low.at || (high.at === low.at && (high.open || low.open));
}
