// Finds the places where a value of one type may not fit another type.
import { literalOf, membersOf, type Type, typeMismatches } from '../../types/index.ts';
import type { CompareTypes } from '../../types/subtype.ts';
import { unmetBounds } from './bounds.ts';
import { unmetConditions } from './conditions.ts';
import { compareFields } from './fields.ts';
import { type ContractDirection, failsValidation, type Incompatibility, toIncompatibility } from './incompatibility.ts';
import { isEnumerated, refineUnionMember } from './unions.ts';

/** Runs the type checker's subtype relation, extended to check bounds, patterns, formats and conditions too. */
export function findIncompatibilities(direction: ContractDirection, source: Type, target: Type): Incompatibility[] {
  return typeMismatches(source, target, undefined, {
    member: refineUnionMember,
    alike(sourcePart, targetPart, found, compare): Incompatibility[] {
      if (sourcePart === targetPart) return found;
      const constraints = [...unmetBounds(sourcePart, targetPart), ...unmetConditions(sourcePart, targetPart)];
      // The subtype relation's own mismatch about a length is dropped, because `unmetBounds` reports it with sizes for
      // a counterexample.
      const kept = withFields(direction, sourcePart, targetPart, found, compare).filter(
        (one) => one.rule || one.problem !== 'literal',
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
    alike: (sourcePart, targetPart, found, compare): Incompatibility[] =>
      withFields('output', sourcePart, targetPart, found, compare).filter(
        (one) => failsValidation(one) && one.problem !== 'literal' && (one.rule || one.expected.kind !== 'never'),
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
