import type { Json } from '../../expr/value.ts';
import { exampleOf } from '../../types/example/index.ts';
import { isSubtype, literalOf, membersOf, type Type, typeOfValue, withoutAbsent } from '../../types/index.ts';
import { formatsOf, isWhole, rangeOf, stated } from '../../types/limits.ts';
import { checkLiteral } from '../../types/literal.ts';
import { unmetBounds } from './bounds.ts';
import { unmetConditions } from './conditions.ts';
import { hasImplicitType } from './disjoint.ts';
import { failsValidation, type Incompatibility, toIncompatibility } from './incompatibility.ts';

export const ONE_OF_EACH_KIND: Json[] = ['text', 1, 0.5, true, null, [], {}];

/** Judges one alternative of the source against all of the target's together, where one by one would mislead. */
export function refineUnionMember(
  source: Type,
  target: Type,
  found: Incompatibility[] | undefined,
): Incompatibility[] | undefined {
  if (!membersOf(target).some((member) => member.origin)) return found;
  const values = valuesOf(source) ?? tellingNumbers(source, target);
  if (!values) return found && [...found, ...otherKinds(source, target)];
  const refused = values.filter((value) => !acceptsValue(target, value));
  if (refused.length === 0) return values.length === 0 ? [] : found?.filter(failsValidation);
  return found?.length === 0 ? [toIncompatibility(source, target, { values: refused })] : found;
}

/** Whether a value meets the schemas behind a type or, where there are none, has that type. */
export function acceptsValue(type: Type, value: Json): boolean {
  return distinctMembers(type).some((member) =>
    member.origin ? checkLiteral(member.origin, value) === undefined : isSubtype(typeOfValue(value), member),
  );
}

const distinct = new WeakMap<Type, Type[]>();

/** Each value of an enum is a member with the whole enum behind it, so one of them answers for all. */
function distinctMembers(type: Type): Type[] {
  const found = distinct.get(type) ?? [...new Map(membersOf(type).map((one) => [one.origin ?? one, one])).values()];
  distinct.set(type, found);
  return found;
}

export function isEnumerated(type: Type): boolean {
  return stated(type, 'const').length + stated(type, 'enum').length > 0;
}

/** All the values of a type that has only a few. */
function valuesOf(type: Type): Json[] | undefined {
  const value = type.kind === 'null' ? null : literalOf(type);
  let values: Json[] | undefined = value === undefined ? type.among : [value];
  if (type.kind === 'boolean') values ??= [true, false];
  if (isEnumerated(type)) values ??= [exampleOf({ ...type, origin: undefined }) ?? null];
  return values?.filter((one) => checkLiteral(type.origin, one) === undefined);
}

/** Where only ranges count, the numbers at and between all their ends stand for every number. */
function tellingNumbers(source: Type, target: Type): Json[] | undefined {
  const members = membersOf(withoutAbsent(target)).filter((member) => member.kind === 'number');
  const isRange = (type: Type): boolean =>
    stated(type, 'multipleOf').length + formatsOf(type, 'number').length === 0 && !isEnumerated(type);
  const isPlain = (member: Type): boolean =>
    isRange(member) && (isWhole(source) || !isWhole(member)) && unmetConditions(source, member).length === 0;
  if (source.kind !== 'number' || members.length < 2 || !isRange(source) || !members.every(isPlain)) return undefined;
  if (['not', 'if', 'oneOf'].some((keyword) => stated(source, keyword).length > 0)) return undefined;
  const ends = [source, ...members].flatMap((type) => Object.values(rangeOf(type)).map(({ at }) => at));
  const points = [0, ...ends.filter(Number.isFinite)].sort((a, b) => a - b);
  return points
    .flatMap((at, index) => [at, Math.ceil(at) - 1, Math.floor(at) + 1, (at + (points[index + 1] ?? at)) / 2])
    .filter((value) => acceptsValue(source, value));
}

/** The values that a schema lets by only because it has no `type`. */
function otherKinds(source: Type, target: Type): Incompatibility[] {
  if (!hasImplicitType(source)) return [];
  const lost = ONE_OF_EACH_KIND.filter((value) => {
    const { kind } = typeOfValue(value);
    if (kind === source.kind) return false;
    const other = { ...typeOfValue(value), value: undefined, integer: false, origin: source.origin } as Type;
    const whole = kind === 'list' || kind === 'object' ? ({ kind: 'unknown', origin: source.origin } as const) : other;
    return !membersOf(target).some((member) => {
      const takesKind =
        member.kind === 'unknown' || (hasImplicitType(member) && (member.kind !== kind || hasTwin(source)));
      return takesKind && unmetBounds(whole, member, kind).length + unmetConditions(whole, member).length === 0;
    });
  });
  const demand = `be ${source.kind === 'list' ? 'a list' : 'an object'}`;
  return lost.length > 0 ? [toIncompatibility(source, target, { demand, values: lost })] : [];
}

/** With keywords for both lists and objects, a schema has an alternative for each, and each is judged itself. */
function hasTwin(source: Type): boolean {
  const keywords =
    source.kind === 'list' ? ['properties', 'required', 'additionalProperties'] : ['items', 'prefixItems'];
  return keywords.some((keyword) => stated(source, keyword).length > 0);
}
