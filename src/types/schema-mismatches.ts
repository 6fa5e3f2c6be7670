// Finds the mismatches that the subtype relation cannot see when a value is passed to something with a schema:
// undeclared fields, and conditions such as `if` and `oneOf`.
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
 * Checks a `source` that is already known to be a subtype of `target`. It reports where a field that the source does
 * not declare could fill a declared field or be rejected, and where the source could break a condition.
 */
export function schemaMismatches(source: Type, target: Type): TypeMismatch[] {
  const found: TypeMismatch[] = [];
  const numbers = new Map<Type, number>();
  const numberOf = (type: Type): number => numbers.get(type) ?? numbers.set(type, numbers.size).size - 1;
  const counterexample = counterexampleFinder();
  const seen = new Set<string>();

  /** `wanted` lists the target's members at this path, gathered from all members of the enclosing type. */
  function visit(given: Type, wanted: Type[], path: PathSegment[]): void {
    const values = membersOf(withoutAbsent(given)).filter((value) => !wanted.includes(value));
    for (const [kind, sameKind] of groupBy(values, (value) => value.kind)) {
      const targets = wanted.filter((candidate) => candidate.kind === kind || candidate.kind === 'unknown');
      const conditions = conditionsOf(targets);
      const isContainer = kind === 'object' || kind === 'list';
      if (!isContainer && conditions.length === 0) continue;
      const key = `${numberOf(given)} ${kind} ${targets.map(numberOf)}`;
      if (seen.has(key)) continue;
      seen.add(key);
      for (const value of sameKind) {
        const before = found.length;
        if (value.kind === 'object' || value.kind === 'list') visitParts(value, given, targets, path);
        const [expected, origin] = [fromMembers(targets), targets[0]?.origin];
        for (const condition of conditions) {
          const broken = found.length === before && origin && counterexample(value, condition, origin, expected);
          if (broken) found.push({ problem: 'condition', path, expected, found: broken, condition });
        }
      }
    }
  }

  function visitParts(value: TypeOf<'object' | 'list'>, given: Type, targets: Type[], path: PathSegment[]): void {
    const possible = targets.length > 1 ? targets.filter((candidate) => !isRuledOut(value, candidate)) : targets;
    if (value.kind === 'object') found.push(...openObjectMismatches(value, given, possible, path));
    const fitting = possible.length > 1 ? possible.filter((candidate) => isSubtype(value, candidate)) : [];
    const chosen = fitting.length > 0 ? fitting : possible;
    if (chosen.every(({ kind }) => kind === 'unknown')) return;
    for (const [segment, inner] of partsOf(value, chosen))
      visit(
        inner,
        [...new Set(chosen.flatMap((candidate) => membersOf(partAt(candidate, segment))))],
        [...path, segment],
      );
  }

  visit(source, membersOf(target), []);
  return found;
}

/** Whether the value cannot match this member of the target, because of a wrong tag or a missing required field. */
function isRuledOut(value: Type, candidate: Type): boolean {
  if (value.kind !== 'object' || candidate.kind !== 'object') return false;
  return [...candidate.fields].some(([name, wanted]) => {
    const given = actualField(value, name);
    if (hasKind(given, 'absent') && hasKind(wanted, 'absent')) return false;
    const [givenValues, allowedValues] = [given, wanted].map((type) => membersOf(withoutAbsent(type)).map(literalOf));
    if (givenValues?.length === 0) return true;
    return (
      !allowedValues?.includes(undefined) &&
      givenValues?.every((member) => member !== undefined && !allowedValues?.includes(member))
    );
  });
}

function partsOf(value: TypeOf<'object' | 'list'>, targets: Type[]): [PathSegment, Type][] {
  if (value.kind === 'object') return [...value.fields, [null, value.rest ?? NEVER]];
  const length = Math.max(
    ...[value, ...targets].map((member) => (member.kind === 'list' && member.prefix?.length) || 0),
  );
  return [...Array(length).keys(), null].map((at) => [at, partAt(value, at)]);
}

function partAt(type: Type, segment: PathSegment): Type {
  if (type.kind === 'list') return (typeof segment === 'number' && type.prefix?.[segment]) || type.item;
  if (type.kind !== 'object') return UNKNOWN;
  return typeof segment === 'string' ? actualField(type, segment) : actualRest(type);
}

/** Reports an object whose undeclared fields could fill the target's fields or be rejected by the target. */
function openObjectMismatches(
  value: TypeOf<'object'>,
  given: Type,
  targets: Type[],
  path: PathSegment[],
): TypeMismatch[] {
  // When a union is passed to a union, a field counts as declared if any member of the value's schema declares it.
  const [schema] = value.origin?.schemas ?? [];
  const siblings =
    targets.length > 1 && schema ? membersOf(given).filter((member) => member.origin?.schemas[0] === schema) : [];
  const declared = new Set(siblings.flatMap(objectsIn).flatMap(({ fields }) => [...fields.keys()]));
  const names = targets
    .flatMap(objectsIn)
    .flatMap(({ fields }) => [...fields.keys()])
    .filter((name) => !declared.has(name) && isUndeclared(value, name));
  const [expected] = targets;
  const mayHoldAnything = actualRest(value).kind === 'unknown';
  const isRejected =
    mayHoldAnything &&
    targets.every((candidate) => candidate.kind === 'object' && candidate.origin && limitsOthers(candidate));
  if (!expected || (names.length === 0 && !isRejected)) return [];
  return [{ problem: 'open', path, expected, found: value, names: [...new Set(names)] }];
}

function limitsOthers({ inexact, rest, restAt }: ObjectShape): boolean {
  return !inexact || restAt !== undefined || (rest !== undefined && rest.kind !== 'unknown');
}
