// A draft is the raw text that has been typed into a form. This file converts between drafts and JSON values.
import { JsonError, parseJson } from '../../expr/json.ts';
import { isObject, type Json } from '../../expr/value.ts';
import { showJsonPath } from '../../schema/messages.ts';
import { childOf, type JsonPath } from '../../schema/pointer.ts';
import type { FieldShape, ObjectField } from './shape.ts';

/**
 * The text of a single control, or an array with a draft for each field of an object or item of a list. `null` is an
 * optional object or list that has not been added.
 */
export type FieldDraft = string | FieldDraft[] | null | typeof WITHHELD;

/** Replaces sensitive text that was typed before a reload. Such text is never written to the browser's storage. */
export const WITHHELD = false;
export const WITHHELD_MESSAGE = 'This may be sensitive, so it was not kept over the reload. Type it again.';

/** Error messages by the field's path, written as the server writes it in its own messages. */
export type FieldErrors = Map<string, string>;

export const REQUIRED_MESSAGE = 'This is required.';
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;

/** Makes the draft for a value, or without a value for the schema's default. */
export function initialDraft(
  shape: FieldShape,
  required: boolean,
  initial: Json | undefined = shape.schema.default,
): FieldDraft {
  const value = initial === null && shape.control !== 'json' && shape.control !== 'choice' ? undefined : initial;
  switch (shape.control) {
    case 'object':
      if (!required && !isObject(value)) return null;
      return shape.members.map((member) => initialDraft(member.shape, member.required, childOf(value, member.name)));
    case 'list':
      if (Array.isArray(value)) return value.map((item) => initialDraft(shape.item, true, item));
      return required ? [] : null;
    case 'text':
      return typeof value === 'string' ? value : '';
    default:
      return JSON.stringify(value, null, shape.control === 'json' ? 2 : 0) ?? '';
  }
}

/** Whether the server fills in a default when the field is left out. */
export const hasDefault = ({ schema }: FieldShape): boolean => (schema.default ?? null) !== null;

/**
 * Converts a draft to a value, and adds any mistakes to `errors`. An empty field is left out, unless the server would
 * then fill in its default. Only basic checks are done here; the server checks the rest of the schema.
 */
export function parseDraft(
  draft: FieldDraft,
  shape: FieldShape,
  required: boolean,
  path: JsonPath,
  errors: FieldErrors,
): Json | undefined {
  const fail = (message: string): undefined => void errors.set(showJsonPath(path), message);
  if (draft === WITHHELD) return fail(WITHHELD_MESSAGE);
  if (draft === null || draft === '') {
    if (!required && !hasDefault(shape)) return undefined;
    if (shape.nullable) return null;
    if (required) return fail(REQUIRED_MESSAGE);
    if (shape.control === 'text' || shape.control === 'list') return shape.control === 'text' ? '' : [];
    return fail(`This cannot be empty. Its default is ${JSON.stringify(shape.schema.default)}.`);
  }
  if (shape.control === 'object') {
    const entries = shape.members.map(({ name, shape: inner, required: needed }, index) => [
      name,
      parseDraft(draft[index] as FieldDraft, inner, needed, [...path, name], errors),
    ]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  if (shape.control === 'list') {
    return (draft as FieldDraft[]).map(
      (item, index) => parseDraft(item, shape.item, true, [...path, index], errors) ?? null,
    );
  }
  if (shape.control === 'text') return draft as string;
  const text = (draft as string).trim();
  if (shape.control === 'number' && !NUMBER.test(text)) return fail('Expected a number, such as 12 or 0.5.');
  try {
    return parseJson(text, 'refuse');
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    if (shape.control === 'number') return fail(`This number is ${error.reason} to hold exactly.`);
    return fail(error.reason === 'syntax' ? `This is not JSON: ${error.message}` : error.message);
  }
}

export interface DraftChild extends Pick<ObjectField, 'shape' | 'required'> {
  key: string | number;
  draft: FieldDraft;
}

/** The drafts of an object's fields, or of a list's items. */
export function draftChildren(whole: FieldDraft, shape: FieldShape): DraftChild[] {
  return (Array.isArray(whole) ? whole : []).flatMap((draft, index): DraftChild | [] => {
    if (shape.control === 'list') return { key: index, draft, shape: shape.item, required: true };
    const member = shape.control === 'object' ? shape.members[index] : undefined;
    return member ? { ...member, key: member.name, draft } : [];
  });
}

/** The paths of all the fields that the form currently shows. */
export function fieldPaths(draft: FieldDraft, shape: FieldShape, path: JsonPath = []): string[] {
  const inside = draftChildren(draft, shape).flatMap((part) => fieldPaths(part.draft, part.shape, [...path, part.key]));
  return [showJsonPath(path), ...inside];
}

/** Whether `whole` contains everything in `part`. `whole` may have more fields, such as defaults. */
export function containsValue(whole: Json | undefined, part: Json): boolean {
  if (typeof part !== 'object' || part === null) return whole === part;
  if (Array.isArray(part) ? !Array.isArray(whole) : !isObject(whole)) return false;
  return Object.entries(part).every(([key, member]) => containsValue(childOf(whole, key), member));
}
