// Finds the places where a value of one type may not fit another type.

import type { JsonObject } from '../../expr/value.ts';
import { keywordValues, schemasOf } from '../../types/constraints.ts';
import {
  hasKind,
  literalOf,
  membersOf,
  NEVER,
  restOf,
  STRING,
  type Type,
  type TypeOf,
  typeMismatches,
  UNKNOWN,
  withoutAbsent,
} from '../../types/index.ts';
import type { CompareTypes } from '../../types/subtype.ts';
import { prefixPaths } from '../../types/subtype.ts';
import { unmetBounds } from './bounds.ts';
import { unmetConditions } from './conditions.ts';
import { schemaFingerprint } from './fingerprint.ts';
import { type ContractDirection, failsValidation, type Incompatibility, toIncompatibility } from './incompatibility.ts';
import { isEnumerated, refineUnionMember } from './unions.ts';

/** Runs the type checker's subtype relation, extended to check bounds, patterns, formats and conditions too. */
export function findIncompatibilities(direction: ContractDirection, source: Type, target: Type): Incompatibility[] {
  return typeMismatches(source, target, undefined, {
    member: refineUnionMember,
    sameKind(sourcePart, targetPart, found, compare): Incompatibility[] {
      if (sourcePart === targetPart) return found;
      const constraints = [...unmetBounds(sourcePart, targetPart), ...unmetConditions(sourcePart, targetPart)];
      // The subtype relation's own mismatch about a length is dropped, because `unmetBounds` reports it with sizes for
      // a counterexample.
      const kept = withFields(direction, sourcePart, targetPart, found, compare).filter(
        (incompatibility) => incompatibility.rule || incompatibility.problem !== 'literal',
      );
      if (isEnumerated(targetPart)) return [toIncompatibility(sourcePart, targetPart, {})];
      return [...kept, ...constraints.map((constraint) => toIncompatibility(sourcePart, targetPart, constraint))];
    },
  });
}

/**
 * Compares with an output that was inferred. Such an output promised only its fields and their types, not a bound, a
 * constant or the length of a list.
 */
export function findInferredIncompatibilities(source: Type, target: Type): Incompatibility[] {
  return typeMismatches(source, target, undefined, {
    member(sourcePart, targetPart, found): Incompatibility[] | undefined {
      const [only, ...others] = membersOf(targetPart).filter((member) => member.kind === sourcePart.kind);
      const wasConstant = only !== undefined && others.length === 0 && literalOf(only) !== undefined;
      return wasConstant ? [] : found;
    },
    sameKind: (sourcePart, targetPart, found, compare): Incompatibility[] =>
      withFields('output', sourcePart, targetPart, found, compare).filter(
        (incompatibility) =>
          failsValidation(incompatibility) &&
          incompatibility.problem !== 'literal' &&
          (incompatibility.rule || incompatibility.expected.kind !== 'never'),
      ),
  });
}

function withFields(
  direction: ContractDirection,
  source: Type,
  target: Type,
  found: Incompatibility[],
  compare: CompareTypes,
): Incompatibility[] {
  const areObjects = source.kind === 'object' && target.kind === 'object';
  return areObjects ? compareFields(direction, source, target, found, compare) : found;
}

type ObjectType = TypeOf<'object'>;

/**
 * Compares the fields of two object types. `validate` lets callers use only declared fields. So removing a field breaks
 * them even if an open schema still accepts it, and adding an optional field does not.
 */
function compareFields(
  direction: ContractDirection,
  source: ObjectType,
  target: ObjectType,
  found: Incompatibility[],
  compare: CompareTypes,
): Incompatibility[] {
  const concernsDirectField = ({ path, problem }: Incompatibility): boolean =>
    path.length === 1 && (problem === 'undeclared' || problem === 'missing');
  const incompatibilities = found.filter((incompatibility) => !concernsDirectField(incompatibility));
  const [before, after] = direction === 'input' ? [source, target] : [target, source];
  const isClosed = target.origin !== undefined && !target.inexact;

  for (const [name, field] of before.fields) {
    if (field.kind === 'absent' || after.fields.has(name) || restOf(after, name)) continue;
    // There is no counterexample if the target accepts the field anyway (for an input) or its absence (for an output).
    const hasCounterexample = direction === 'input' ? isClosed : !hasKind(field, 'absent');
    const removal = toIncompatibility(
      hasCounterexample ? field : NEVER,
      NEVER,
      { message: 'was removed', isRejectedByValidate: true },
      [name],
    );
    incompatibilities.push(hasCounterexample && direction === 'output' ? { ...removal, problem: 'missing' } : removal);
  }
  for (const [name, field] of after.fields) {
    if (field.kind === 'absent' || before.fields.has(name) || restOf(before, name)) continue;
    if (direction === 'input' && !hasKind(field, 'absent'))
      incompatibilities.push({ problem: 'missing', path: [name], found: NEVER, expected: field });
    if (direction === 'output' && isClosed)
      incompatibilities.push(
        toIncompatibility(field, NEVER, { message: 'is new, and the old schema forbade other fields' }, [name]),
      );
  }

  if (allowsOtherFields(before) && !after.rest && (direction === 'output' || !isClosed)) {
    const message = `no longer ${direction === 'input' ? 'takes' : 'gives'} fields that it does not declare`;
    incompatibilities.push(toIncompatibility(NEVER, NEVER, { message, isRejectedByValidate: true }));
  }
  if (isClosed && !target.rest && (allowsOtherFields(source) || source.inexact)) {
    const requirement = 'have only the fields that it declares';
    incompatibilities.push(
      toIncompatibility(
        source.rest ?? STRING,
        NEVER,
        { requirement, isRejectedByValidate: direction === 'input' && allowsOtherFields(source) },
        [null],
      ),
    );
  } else if (source.inexact && !source.rest && target.rest && !target.restAt) {
    incompatibilities.push(...prefixPaths(null, compare(UNKNOWN, withoutAbsent(target.rest))));
  }
  if (patternsDiffer(source, target))
    incompatibilities.push(toIncompatibility(source, target, { requirement: 'meet patternProperties' }));
  return incompatibilities;
}

function allowsOtherFields(object: ObjectType): boolean {
  return object.rest !== undefined && object.rest.kind !== 'never';
}

/**
 * Whether `patternProperties` differs. A type records what the other fields may hold but not which names hold what, so
 * the schemas are compared instead.
 */
function patternsDiffer(source: ObjectType, target: ObjectType): boolean {
  if (keywordValues(target, 'patternProperties').length === 0 || !(source.rest || source.inexact)) return false;
  const fingerprint = (type: Type): string => {
    const parts = schemasOf(type).map(
      ({ patternProperties = {}, additionalProperties = true }): JsonObject => ({
        patternProperties,
        additionalProperties,
      }),
    );
    return schemaFingerprint(type.origin?.root ?? true, { allOf: parts });
  };
  return fingerprint(source) !== fingerprint(target);
}
