// Preserves what was typed into a form when a deploy changes the form's schema, and removes sensitive text from a draft
// before it is stored.

import { showJsonPath } from '../../schema/messages.ts';
import type { JsonPath } from '../../schema/pointer.ts';
import { isSensitive } from '../../sensitive/index.ts';
import { type Taint, taintAtKey } from '../../sensitive/taint.ts';
import { draftChildren, type FieldDraft, initialDraft, WITHHELD } from './draft.ts';
import type { FieldShape, ObjectField } from './shape.ts';

/** Typed text that the new schema has no field for, with the path of the field that it was typed in. */
export type UnmatchedText = [path: string, text: string];

type DraftField = Pick<ObjectField, 'shape' | 'required'>;

const isGroup = ({ control }: FieldShape): boolean => control === 'object' || control === 'list';

const isUntouched = (draft: FieldDraft, { shape, required }: DraftField): boolean =>
  JSON.stringify(draft) === JSON.stringify(initialDraft(shape, required));

/** Moves a draft to another schema, matching fields by name. Text that matches no field is added to `unmatched`. */
export function migrateDraft(
  draft: FieldDraft,
  from: DraftField,
  to: DraftField,
  path: JsonPath,
  unmatched: UnmatchedText[],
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
        collectUnmatched(part.draft, part, [...path, part.key], unmatched);
    }
    return shape.members.map((member) => {
      const part = parts.find(({ key }) => key === member.name);
      if (!part) return initialDraft(member.shape, member.required);
      return migrateDraft(part.draft, part, member, [...path, part.key], unmatched);
    });
  }
  if (old.control === 'list' && shape.control === 'list') {
    const item = { shape: shape.item, required: true };
    return draftChildren(draft, old).map((part) =>
      migrateDraft(part.draft, part, item, [...path, part.key], unmatched),
    );
  }
  if (typeof draft === 'string' && !isGroup(shape)) {
    const text = old.control === 'choice' ? String(JSON.parse(draft)) : draft;
    if (shape.control !== 'choice') return text;
    const options = shape.options.map((option) => JSON.stringify(option));
    const same = [draft, JSON.stringify(text)].find((each) => options.includes(each));
    if (same) return same;
  }
  collectUnmatched(draft, from, path, unmatched);
  // The field is left empty. Filling in the default would look as if the user had chosen it.
  return isGroup(shape) ? initialDraft(shape, to.required) : '';
}

function collectUnmatched(draft: FieldDraft, field: DraftField, path: JsonPath, unmatched: UnmatchedText[]): void {
  if (!draft || isUntouched(draft, field)) return;
  if (typeof draft === 'string') unmatched.push([showJsonPath(path), draft]);
  for (const part of draftChildren(draft, field.shape))
    collectUnmatched(part.draft, part, [...path, part.key], unmatched);
}

/**
 * Replaces sensitive text by `WITHHELD`. A JSON text is withheld entirely if any part of it may be sensitive, because
 * half-typed JSON cannot be parsed to find that part.
 */
export function withoutSensitive(draft: FieldDraft, field: DraftField, taint: Taint): FieldDraft {
  if (Array.isArray(draft)) {
    return draftChildren(draft, field.shape).map((part) =>
      withoutSensitive(part.draft, part, taintAtKey(taint, part.key)),
    );
  }
  const isSecret = isSensitive(taint) || field.shape.schema.format === 'password';
  return draft && isSecret && !isUntouched(draft, field) ? WITHHELD : draft;
}
