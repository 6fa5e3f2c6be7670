// The messages that describe a schema change, each worded to follow the name of a field.

import { canonicalJson } from '../../expr/value.ts';
import {
  annotationOf,
  hasKind,
  literalOf,
  membersOf,
  type PathSegment,
  showType,
  type Type,
  type TypeOf,
  withoutAbsent,
} from '../../types/index.ts';
import { fromMembers } from '../../types/union.ts';
import type { ContractDirection, Incompatibility } from './incompatibility.ts';
import { acceptsValue } from './unions.ts';

/** Describes an incompatibility, such as "is now required" or "must now be at most 5". */
export function describeIncompatibility(
  direction: ContractDirection,
  { problem, rule, found, expected }: Incompatibility,
): string {
  const isInput = direction === 'input';
  if (rule?.message) return rule.message;
  if (rule?.requirement) return `${isInput ? 'must now' : 'no longer has to'} ${rule.requirement}`;
  if (problem === 'missing') return isInput ? 'is new and required' : 'was removed';
  if (problem === 'absent') return isInput ? 'is now required' : 'may now be missing';
  const [source, target] = [withoutAbsent(found), withoutAbsent(expected)];
  if (target.kind === 'never') return isInput ? 'is no longer allowed' : 'is new, and the old schema forbade it';
  const refused = refusedValues(source, target);
  if (refused) return `${isInput ? 'can no longer be' : 'may now be'} ${showType(refused)}`;
  const [before, after] = (isInput ? [source, target] : [target, source]).map((type) => showType(type));
  return before === after ? `has a changed schema` : `changed from ${before} to ${after}`;
}

/** Returns the enum values that the target lacks, if they are the only difference. */
function refusedValues(source: Type, target: Type): Type | undefined {
  const kinds = new Set(membersOf(target).map((member) => member.kind));
  const singleValueOf = (member: Type): ReturnType<typeof literalOf> | null =>
    member.kind === 'null' ? null : literalOf(member);
  const refused = membersOf(source).filter((member) => {
    const value = singleValueOf(member);
    return value === undefined
      ? !membersOf(target).some((type) => showType(type) === showType(member))
      : !acceptsValue(target, value);
  });
  const isListed = (member: Type): boolean =>
    member.kind === 'null' || (singleValueOf(member) !== undefined && kinds.has(member.kind));
  return refused.length > 0 && refused.every(isListed) ? fromMembers(refused) : undefined;
}

export interface HarmlessChange {
  path: PathSegment[];
  message: string;
}

/** Lists new fields and changed defaults. They break no caller, but a reviewer wants to see them. */
export function harmlessChanges(before: Type, after: Type): HarmlessChange[] {
  const notes: HarmlessChange[] = [];
  const seen = new Map<Type, Set<Type>>();

  function visit(oldType: Type, current: Type, path: PathSegment[]): void {
    const [oldDefault, newDefault] = [oldType, current].map((type) => annotationOf(type, 'default'));
    if (
      oldDefault === undefined
        ? newDefault !== undefined
        : newDefault === undefined || canonicalJson(oldDefault) !== canonicalJson(newDefault)
    ) {
      const change =
        newDefault === undefined ? 'no longer has a default' : `now defaults to ${JSON.stringify(newDefault)}`;
      notes.push({
        path,
        message: oldDefault === undefined ? change : `${change} (it was ${JSON.stringify(oldDefault)})`,
      });
    }
    const [from, to] = [oldType, current].map((type) => onlyContainer(type));
    if (!from || !to || seen.get(from)?.has(to)) return;
    seen.set(from, (seen.get(from) ?? new Set<Type>()).add(to));
    if (from.kind === 'list' && to.kind === 'list') visit(from.item, to.item, [...path, null]);
    if (from.kind !== 'object' || to.kind !== 'object') return;
    for (const [name, field] of to.fields) {
      const earlier = from.fields.get(name);
      if (earlier) visit(earlier, field, [...path, name]);
      else notes.push({ path: [...path, name], message: hasKind(field, 'absent') ? 'is new and optional' : 'is new' });
    }
  }

  visit(before, after, []);
  return notes;
}

function onlyContainer(type: Type): TypeOf<'list' | 'object'> | undefined {
  const [first, ...others] = membersOf(type).filter((member) => member.kind === 'list' || member.kind === 'object');
  return others.length === 0 ? first : undefined;
}
