import { canonicalJson } from '../../expr/value.ts';
import { annotationOf, hasKind, membersOf, type PathSegment, type Type, type TypeOf } from '../../types/index.ts';

export interface HarmlessChange {
  path: PathSegment[];
  message: string;
}

/** Lists new fields and changed defaults. They break no caller, but a reviewer wants to see them. */
export function harmlessChanges(before: Type, after: Type): HarmlessChange[] {
  const notes: HarmlessChange[] = [];
  const seen = new Map<Type, Set<Type>>();

  function visit(old: Type, current: Type, path: PathSegment[]): void {
    const [oldDefault, newDefault] = [old, current].map((type) => annotationOf(type, 'default'));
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
    const [from, to] = [old, current].map((type) => onlyContainer(type));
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
