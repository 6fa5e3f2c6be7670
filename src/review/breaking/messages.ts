import { literalOf, membersOf, showType, type Type, withoutAbsent } from '../../types/index.ts';
import { fromMembers } from '../../types/union.ts';
import type { ContractDirection, Incompatibility } from './incompatibility.ts';
import { acceptsValue } from './unions.ts';

/** What changed, in words that follow the name of the field. */
export function describeIncompatibility(
  direction: ContractDirection,
  { problem, rule, found, expected }: Incompatibility,
): string {
  const isInput = direction === 'input';
  if (rule?.message) return rule.message;
  if (rule?.demand) return `${isInput ? 'must now' : 'no longer has to'} ${rule.demand}`;
  if (problem === 'missing') return isInput ? 'is new and required' : 'was removed';
  if (problem === 'absent') return isInput ? 'is now required' : 'may now be missing';
  const [given, wanted] = [withoutAbsent(found), withoutAbsent(expected)];
  if (wanted.kind === 'never') return isInput ? 'is no longer allowed' : 'is new, and the old schema forbade it';
  const refused = refusedValues(given, wanted);
  if (refused) return `${isInput ? 'can no longer be' : 'may now be'} ${showType(refused)}`;
  const [before, after] = (isInput ? [given, wanted] : [wanted, given]).map((type) => showType(type));
  return before === after ? `has a changed schema` : `changed from ${before} to ${after}`;
}

/** The listed values that the target lacks, where they are the whole change. */
function refusedValues(given: Type, wanted: Type): Type | undefined {
  const kinds = new Set(membersOf(wanted).map((member) => member.kind));
  const singleOf = (member: Type): ReturnType<typeof literalOf> | null =>
    member.kind === 'null' ? null : literalOf(member);
  const refused = membersOf(given).filter((member) => {
    const value = singleOf(member);
    return value === undefined
      ? !membersOf(wanted).some((one) => showType(one) === showType(member))
      : !acceptsValue(wanted, value);
  });
  const isListed = (member: Type): boolean =>
    member.kind === 'null' || (singleOf(member) !== undefined && kinds.has(member.kind));
  return refused.length > 0 && refused.every(isListed) ? fromMembers(refused) : undefined;
}
