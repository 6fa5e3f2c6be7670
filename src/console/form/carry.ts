// Takes a draft over a deploy that changes its schema, and over a reload.
import type { Path } from '../../schema/pointer.ts';
import { showPath } from '../../schema/wording.ts';
import { isSensitive } from '../../sensitive/paths.ts';
import { partOf, type Taint } from '../../sensitive/taint.ts';
import { type Draft, draftOf, partsOf, WITHHELD } from './draft.ts';
import type { Member, Shape } from './shape.ts';

/** Typed text that the form has no field for, with the place where it was typed. */
export type Leftover = [place: string, text: string];

type Slot = Pick<Member, 'shape' | 'required'>;

const isGroup = ({ control }: Shape): boolean => control === 'object' || control === 'list';

const isUntouched = (draft: Draft, { shape, required }: Slot): boolean =>
  JSON.stringify(draft) === JSON.stringify(draftOf(shape, required));

/** The same text in the fields of another schema, matched by name. What finds no field is added to `leftovers`. */
export function carried(draft: Draft, from: Slot, to: Slot, path: Path, leftovers: Leftover[]): Draft {
  const [old, shape] = [from.shape, to.shape];
  if (isUntouched(draft, from)) return draftOf(shape, to.required);
  if (!draft) {
    if (isGroup(shape)) return to.required ? draftOf(shape, true) : null;
    return draft ?? '';
  }
  if (old.control === 'object' && shape.control === 'object') {
    const parts = partsOf(draft, old);
    for (const part of parts) {
      if (!shape.members.some(({ name }) => name === part.key)) leave(part.draft, part, [...path, part.key], leftovers);
    }
    return shape.members.map((member) => {
      const part = parts.find(({ key }) => key === member.name);
      if (!part) return draftOf(member.shape, member.required);
      return carried(part.draft, part, member, [...path, part.key], leftovers);
    });
  }
  if (old.control === 'list' && shape.control === 'list') {
    const item = { shape: shape.item, required: true };
    return partsOf(draft, old).map((part) => carried(part.draft, part, item, [...path, part.key], leftovers));
  }
  if (typeof draft === 'string' && !isGroup(shape)) {
    const text = old.control === 'choice' ? String(JSON.parse(draft)) : draft;
    if (shape.control !== 'choice') return text;
    const options = shape.options.map((option) => JSON.stringify(option));
    const same = [draft, JSON.stringify(text)].find((each) => options.includes(each));
    if (same) return same;
  }
  leave(draft, from, path, leftovers);
  // Not the default, which would pass for what was chosen.
  return isGroup(shape) ? draftOf(shape, to.required) : '';
}

function leave(draft: Draft, slot: Slot, path: Path, leftovers: Leftover[]): void {
  if (!draft || isUntouched(draft, slot)) return;
  if (typeof draft === 'string') leftovers.push([showPath(path), draft]);
  for (const part of partsOf(draft, slot.shape)) leave(part.draft, part, [...path, part.key], leftovers);
}

/** JSON text goes whole if any part of it may be sensitive, since it need not be complete enough to parse. */
export function withoutSensitive(draft: Draft, slot: Slot, taint: Taint): Draft {
  if (Array.isArray(draft)) {
    return partsOf(draft, slot.shape).map((part) => withoutSensitive(part.draft, part, partOf(taint, part.key)));
  }
  const isSecret = isSensitive(taint) || slot.shape.schema.format === 'password';
  return draft && isSecret && !isUntouched(draft, slot) ? WITHHELD : draft;
}
