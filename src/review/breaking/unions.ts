// Compares one member of a union type with a whole target type, by testing concrete values where it has only a few.
import type { Json } from '../../expr/value.ts';
import { formatsOf, isWholeNumberType, keywordValues, literalProblem, rangeOf } from '../../types/constraints.ts';
import { exampleOf } from '../../types/example/index.ts';
import { isSubtype, literalOf, membersOf, type Type, typeOfValue, withoutAbsent } from '../../types/index.ts';
import { unmetBounds } from './bounds.ts';
import { hasImplicitType, unmetConditions } from './conditions.ts';
import { failsValidation, type Incompatibility, toIncompatibility } from './incompatibility.ts';

export const ONE_OF_EACH_KIND: Json[] = ['text', 1, 0.5, true, null, [], {}];

/**
 * Refines the mismatches that were found for one member of the source. It checks the member against all the target's
 * members together, because they may cover it jointly although none does alone.
 */
export function refineUnionMember(
  source: Type,
  target: Type,
  found: Incompatibility[] | undefined,
): Incompatibility[] | undefined {
  if (!membersOf(target).some((member) => member.origin)) return found;
  const values = valuesOf(source) ?? representativeNumbers(source, target);
  if (!values) return found && [...found, ...rejectedImplicitKinds(source, target)];
  const refused = values.filter((value) => !acceptsValue(target, value));
  if (refused.length === 0) return values.length === 0 ? [] : found?.filter(failsValidation);
  return found?.length === 0 ? [toIncompatibility(source, target, { values: refused })] : found;
}

/**
 * Whether a value satisfies the schemas that a type came from. For a type without schemas, it checks the type itself.
 */
export function acceptsValue(type: Type, value: Json): boolean {
  return distinctMembers(type).some((member) =>
    member.origin ? literalProblem(member.origin, value) === undefined : isSubtype(typeOfValue(value), member),
  );
}

const distinctMembersCache = new WeakMap<Type, Type[]>();

/**
 * Returns one member for each schema. The members of an enum all come from the same schema, so checking one is enough.
 */
function distinctMembers(type: Type): Type[] {
  const found = distinctMembersCache.get(type) ?? [
    ...new Map(membersOf(type).map((type) => [type.origin ?? type, type])).values(),
  ];
  distinctMembersCache.set(type, found);
  return found;
}

/** Whether the schema lists its values with `const` or `enum`. */
export function isEnumerated(type: Type): boolean {
  return keywordValues(type, 'const').length + keywordValues(type, 'enum').length > 0;
}

/** Returns all the values of a type, or undefined if they cannot be listed. */
function valuesOf(type: Type): Json[] | undefined {
  const value = type.kind === 'null' ? null : literalOf(type);
  let values: Json[] | undefined = value === undefined ? type.samples : [value];
  if (type.kind === 'boolean') values ??= [true, false];
  if (isEnumerated(type)) values ??= [exampleOf({ ...type, origin: undefined }) ?? null];
  return values?.filter((candidate) => literalProblem(type.origin, candidate) === undefined);
}

/**
 * If the types differ only in numeric ranges, returns the numbers at and between all the bounds. Testing these is as
 * good as testing every number.
 */
function representativeNumbers(source: Type, target: Type): Json[] | undefined {
  const members = membersOf(withoutAbsent(target)).filter((member) => member.kind === 'number');
  const isRange = (type: Type): boolean =>
    keywordValues(type, 'multipleOf').length + formatsOf(type, 'number').length === 0 && !isEnumerated(type);
  const isPlain = (member: Type): boolean =>
    isRange(member) &&
    (isWholeNumberType(source) || !isWholeNumberType(member)) &&
    unmetConditions(source, member).length === 0;
  if (source.kind !== 'number' || members.length < 2 || !isRange(source) || !members.every(isPlain)) return undefined;
  if (['not', 'if', 'oneOf'].some((keyword) => keywordValues(source, keyword).length > 0)) return undefined;
  const bounds = [source, ...members].flatMap((type) => Object.values(rangeOf(type)).map(({ at }) => at));
  const points = [0, ...bounds.filter(Number.isFinite)].sort((a, b) => a - b);
  return points
    .flatMap((position, index) => [
      position,
      Math.ceil(position) - 1,
      Math.floor(position) + 1,
      (position + (points[index + 1] ?? position)) / 2,
    ])
    .filter((value) => acceptsValue(source, value));
}

/** Finds the kinds of value that the source accepts only because it has no `type`, and that the target rejects. */
function rejectedImplicitKinds(source: Type, target: Type): Incompatibility[] {
  if (!hasImplicitType(source)) return [];
  const rejected = ONE_OF_EACH_KIND.filter((value) => {
    const { kind } = typeOfValue(value);
    if (kind === source.kind) return false;
    const other = { ...typeOfValue(value), value: undefined, integer: false, origin: source.origin } as Type;
    const whole = kind === 'list' || kind === 'object' ? ({ kind: 'unknown', origin: source.origin } as const) : other;
    return !membersOf(target).some((member) => {
      const acceptsKind =
        member.kind === 'unknown' || (hasImplicitType(member) && (member.kind !== kind || isListAndObject(source)));
      return acceptsKind && unmetBounds(whole, member, kind).length + unmetConditions(whole, member).length === 0;
    });
  });
  const requirement = `be ${source.kind === 'list' ? 'a list' : 'an object'}`;
  return rejected.length > 0 ? [toIncompatibility(source, target, { requirement, values: rejected })] : [];
}

/**
 * Whether the schema has keywords for both lists and objects. Its type then has a member for each, and each is checked
 * separately.
 */
function isListAndObject(source: Type): boolean {
  const keywords =
    source.kind === 'list' ? ['properties', 'required', 'additionalProperties'] : ['items', 'prefixItems'];
  return keywords.some((keyword) => keywordValues(source, keyword).length > 0);
}
