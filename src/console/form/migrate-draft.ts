// Takes a draft over a deploy that changes its schema, and over a reload.

import { showJsonPath } from '../../schema/messages.ts';
import type { JsonPath } from '../../schema/pointer.ts';
import { isSensitive } from '../../sensitive/index.ts';
import { type Taint, taintAtKey } from '../../sensitive/taint.ts';
import { draftChildren, type FieldDraft, initialDraft, WITHHELD } from './draft.ts';
import type { FieldShape, ObjectField } from './shape.ts';

/** Typed text that the form has no field for, with the place where it was typed. */
export type UnmatchedText = [place: string, text: string];

type DraftField = Pick<ObjectField, 'shape' | 'required'>;

const isGroup = ({ control }: FieldShape): boolean => control === 'object' || control === 'list';

const isUntouched = (draft: FieldDraft, { shape, required }: DraftField): boolean =>
  JSON.stringify(draft) === JSON.stringify(initialDraft(shape, required));

/** The same text in the fields of another schema, matched by name. What finds no field is added to `leftovers`. */
export function migrateDraft(
  draft: FieldDraft,
  from: DraftField,
  to: DraftField,
  path: JsonPath,
  leftovers: UnmatchedText[],
): FieldDraft {
  const [old, shape] = [from.shape, to.shape];
  if (isUntouched(draft, from)) return initialDraft(shape, to.required);
  if (!draft) {
    if (isGroup(shape)) return to.required ? initialDraft(shape, true) : null;
    return draft ?? '';
  }
  if (old.control === 'object' && shape.control === 'object') {
    const parts = draftChildren(draft, old);
    for (const part of parts) {
      if (!shape.members.some(({ name }) => name === part.key))
        collectUnmatched(part.draft, part, [...path, part.key], leftovers);
    }
    return shape.members.map((member) => {
      const part = parts.find(({ key }) => key === member.name);
      if (!part) return initialDraft(member.shape, member.required);
      return migrateDraft(part.draft, part, member, [...path, part.key], leftovers);
    });
  }
  if (old.control === 'list' && shape.control === 'list') {
    const item = { shape: shape.item, required: true };
    return draftChildren(draft, old).map((part) =>
      migrateDraft(part.draft, part, item, [...path, part.key], leftovers),
    );
  }
  if (typeof draft === 'string' && !isGroup(shape)) {
    const text = old.control === 'choice' ? String(JSON.parse(draft)) : draft;
    if (shape.control !== 'choice') return text;
    const options = shape.options.map((option) => JSON.stringify(option));
    const same = [draft, JSON.stringify(text)].find((each) => options.includes(each));
    if (same) return same;
  }
  collectUnmatched(draft, from, path, leftovers);
  // Not the default, which would pass for what was chosen.
  return isGroup(shape) ? initialDraft(shape, to.required) : '';
}

function collectUnmatched(draft: FieldDraft, slot: DraftField, path: JsonPath, leftovers: UnmatchedText[]): void {
  if (!draft || isUntouched(draft, slot)) return;
  if (typeof draft === 'string') leftovers.push([showJsonPath(path), draft]);
  for (const part of draftChildren(draft, slot.shape))
    collectUnmatched(part.draft, part, [...path, part.key], leftovers);
}

/** JSON text goes whole if any part of it may be sensitive, since it need not be complete enough to parse. */
export function withoutSensitive(draft: FieldDraft, slot: DraftField, taint: Taint): FieldDraft {
  if (Array.isArray(draft)) {
    return draftChildren(draft, slot.shape).map((part) =>
      withoutSensitive(part.draft, part, taintAtKey(taint, part.key)),
    );
  }
  const isSecret = isSensitive(taint) || slot.shape.schema.format === 'password';
  return draft && isSecret && !isUntouched(draft, slot) ? WITHHELD : draft;
}
