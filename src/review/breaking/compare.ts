import { literalOf, membersOf, mismatches, type Type } from '../../types/index.ts';
import type { Compare } from '../../types/mismatch.ts';
import { unmetBounds } from './bounds.ts';
import { unmetConditions } from './conditions.ts';
import { compareFields } from './fields.ts';
import { type ContractDirection, failsValidation, type Incompatibility, toIncompatibility } from './incompatibility.ts';
import { isEnumerated, refineUnionMember } from './unions.ts';

/** The checker's subtype relation, made to prove bounds, patterns, formats and conditions too. */
export function findIncompatibilities(direction: ContractDirection, source: Type, target: Type): Incompatibility[] {
  return mismatches(source, target, undefined, {
    member: refineUnionMember,
    alike(given, wanted, found, compare): Incompatibility[] {
      if (given === wanted) return found;
      const rules = [...unmetBounds(given, wanted), ...unmetConditions(given, wanted)];
      // The relation's own word on a length is said again, with the sizes that show it.
      const kept = withFields(direction, given, wanted, found, compare).filter(
        (one) => one.rule || one.problem !== 'literal',
      );
      if (isEnumerated(wanted)) return [toIncompatibility(given, wanted, {})];
      return [...kept, ...rules.map((rule) => toIncompatibility(given, wanted, rule))];
    },
  });
}

/** An output that was inferred promised its fields and their types: no bound, no constant and no length of a list. */
export function findInferredIncompatibilities(source: Type, target: Type): Incompatibility[] {
  return mismatches(source, target, undefined, {
    member(given, wanted, found): Incompatibility[] | undefined {
      const [only, ...others] = membersOf(wanted).filter((member) => member.kind === given.kind);
      const wasConstant = only !== undefined && others.length === 0 && literalOf(only) !== undefined;
      return wasConstant ? [] : found;
    },
    alike: (given, wanted, found, compare): Incompatibility[] =>
      withFields('output', given, wanted, found, compare).filter(
        (one) => failsValidation(one) && one.problem !== 'literal' && (one.rule || one.expected.kind !== 'never'),
      ),
  });
}

function withFields(
  direction: ContractDirection,
  source: Type,
  target: Type,
  found: Incompatibility[],
  compare: Compare,
): Incompatibility[] {
  const areObjects = source.kind === 'object' && target.kind === 'object';
  return areObjects ? compareFields(direction, source, target, found, compare) : found;
}
