// What the subtype relation leaves open when a value goes to a place with a schema.
import { groupBy } from '../plan/collections.ts';
import { conditionsOf, counterexampleFinder } from './schema-conditions.ts';
import type { PathSegment } from './show.ts';
import { isSubtype, type TypeMismatch } from './subtype.ts';
import { literalOf, NEVER, type ObjectShape, type Type, type TypeOf, UNKNOWN } from './type.ts';
import {
  actualField,
  actualRest,
  fromMembers,
  hasKind,
  isUndeclared,
  membersOf,
  objectsIn,
  withoutAbsent,
} from './union.ts';

/**
 * For a `source` that is a subtype of `target`: where a field that it does not declare could fill a declared one or be
 * refused, and where it could break a condition such as `if` or `oneOf`.
 */
export function schemaMismatches(source: Type, target: Type): TypeMismatch[] {
  const found: TypeMismatch[] = [];
  const numbers = new Map<Type, number>();
  const numberOf = (type: Type): number => numbers.get(type) ?? numbers.set(type, numbers.size).size - 1;
  const counterexample = counterexampleFinder();
  const seen = new Set<string>();

  /** `wanted` has the alternatives that the place offers, in all the alternatives of what holds it. */
  function visit(given: Type, wanted: Type[], path: PathSegment[]): void {
    const values = membersOf(withoutAbsent(given)).filter((value) => !wanted.includes(value));
    for (const [kind, alike] of groupBy(values, (value) => value.kind)) {
      const places = wanted.filter((place) => place.kind === kind || place.kind === 'unknown');
      const conditions = conditionsOf(places);
      const isContainer = kind === 'object' || kind === 'list';
      if (!isContainer && conditions.length === 0) continue;
      const key = `${numberOf(given)} ${kind} ${places.map(numberOf)}`;
      if (seen.has(key)) continue;
      seen.add(key);
      for (const value of alike) {
        const before = found.length;
        if (value.kind === 'object' || value.kind === 'list') visitParts(value, given, places, path);
        const [expected, origin] = [fromMembers(places), places[0]?.origin];
        for (const condition of conditions) {
          const broken = found.length === before && origin && counterexample(value, condition, origin, expected);
          if (broken) found.push({ problem: 'condition', path, expected, found: broken, condition });
        }
      }
    }
  }

  function visitParts(value: TypeOf<'object' | 'list'>, given: Type, places: Type[], path: PathSegment[]): void {
    const possible = places.length > 1 ? places.filter((place) => !isRuledOut(value, place)) : places;
    if (value.kind === 'object') found.push(...openObjectMismatches(value, given, possible, path));
    const fitting = possible.length > 1 ? possible.filter((place) => isSubtype(value, place)) : [];
    const taken = fitting.length > 0 ? fitting : possible;
    if (taken.every(({ kind }) => kind === 'unknown')) return;
    for (const [step, inner] of partsOf(value, taken))
      visit(inner, [...new Set(taken.flatMap((place) => membersOf(partAt(place, step))))], [...path, step]);
  }

  visit(source, membersOf(target), []);
  return found;
}

/** Whether a tag, or a required field that cannot be there, keeps the value from this alternative. */
function isRuledOut(value: Type, place: Type): boolean {
  if (value.kind !== 'object' || place.kind !== 'object') return false;
  return [...place.fields].some(([name, wanted]) => {
    const given = actualField(value, name);
    if (hasKind(given, 'absent') && hasKind(wanted, 'absent')) return false;
    const [own, allowed] = [given, wanted].map((type) => membersOf(withoutAbsent(type)).map(literalOf));
    if (own?.length === 0) return true;
    return !allowed?.includes(undefined) && own?.every((one) => one !== undefined && !allowed?.includes(one));
  });
}

function partsOf(value: TypeOf<'object' | 'list'>, places: Type[]): [PathSegment, Type][] {
  if (value.kind === 'object') return [...value.fields, [null, value.rest ?? NEVER]];
  const length = Math.max(...[value, ...places].map((one) => (one.kind === 'list' && one.prefix?.length) || 0));
  return [...Array(length).keys(), null].map((at) => [at, partAt(value, at)]);
}

function partAt(type: Type, step: PathSegment): Type {
  if (type.kind === 'list') return (typeof step === 'number' && type.prefix?.[step]) || type.item;
  if (type.kind !== 'object') return UNKNOWN;
  return typeof step === 'string' ? actualField(type, step) : actualRest(type);
}

function openObjectMismatches(
  value: TypeOf<'object'>,
  given: Type,
  places: Type[],
  path: PathSegment[],
): TypeMismatch[] {
  // Where one choice is passed to another, a field of any alternative is one that the value's schema declares.
  const [schema] = value.origin?.schemas ?? [];
  const siblings =
    places.length > 1 && schema ? membersOf(given).filter((one) => one.origin?.schemas[0] === schema) : [];
  const declared = new Set(siblings.flatMap(objectsIn).flatMap(({ fields }) => [...fields.keys()]));
  const names = places
    .flatMap(objectsIn)
    .flatMap(({ fields }) => [...fields.keys()])
    .filter((name) => !declared.has(name) && isUndeclared(value, name));
  const [expected] = places;
  const hidesAny = actualRest(value).kind === 'unknown';
  const isRefused = hidesAny && places.every((place) => place.kind === 'object' && place.origin && limitsOthers(place));
  if (!expected || (names.length === 0 && !isRefused)) return [];
  return [{ problem: 'open', path, expected, found: value, names: [...new Set(names)] }];
}

function limitsOthers({ inexact, rest, restAt }: ObjectShape): boolean {
  return !inexact || restAt !== undefined || (rest !== undefined && rest.kind !== 'unknown');
}
