// What has been typed into a form, and the value that it stands for.
import { JsonError, parseJson } from '../../expr/json.ts';
import { isObject, type Json } from '../../expr/value.ts';
import { showJsonPath } from '../../schema/messages.ts';
import { childOf, type JsonPath } from '../../schema/pointer.ts';
import type { FieldShape, ObjectField } from './shape.ts';

/** Text for a single control, one draft for each member or item of a group, and null for a group left out. */
export type FieldDraft = string | FieldDraft[] | null | typeof WITHHELD;

/** Stands for sensitive text that was typed before a reload, and was kept out of the browser's storage. */
export const WITHHELD = false;
export const WITHHELD_MESSAGE = 'This may be sensitive, so it was not kept over the reload. Type it again.';

/** By `showJsonPath` of the field, which is how the server names it too. */
export type FieldErrors = Map<string, string>;

export const REQUIRED_MESSAGE = 'This is required.';
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;

/** Begins with the value given, or else the default. */
export function initialDraft(
  shape: FieldShape,
  required: boolean,
  given: Json | undefined = shape.schema.default,
): FieldDraft {
  const value = given === null && shape.control !== 'json' && shape.control !== 'choice' ? undefined : given;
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

/** The server fills in such a field if it is left out. */
export const hasDefault = ({ schema }: FieldShape): boolean => (schema.default ?? null) !== null;

/**
 * An empty field is left out, unless its default would then come back. What is wrong goes to `problems`; the server
 * checks the rest of the schema.
 */
export function parseDraft(
  draft: FieldDraft,
  shape: FieldShape,
  required: boolean,
  path: JsonPath,
  problems: FieldErrors,
): Json | undefined {
  const refuse = (problem: string): undefined => void problems.set(showJsonPath(path), problem);
  if (draft === WITHHELD) return refuse(WITHHELD_MESSAGE);
  if (draft === null || draft === '') {
    if (!required && !hasDefault(shape)) return undefined;
    if (shape.nullable) return null;
    if (required) return refuse(REQUIRED_MESSAGE);
    if (shape.control === 'text' || shape.control === 'list') return shape.control === 'text' ? '' : [];
    return refuse(`This cannot be empty. Its default is ${JSON.stringify(shape.schema.default)}.`);
  }
  if (shape.control === 'object') {
    const entries = shape.members.map(({ name, shape: inner, required: needed }, index) => [
      name,
      parseDraft(draft[index] as FieldDraft, inner, needed, [...path, name], problems),
    ]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  if (shape.control === 'list') {
    return (draft as FieldDraft[]).map(
      (item, index) => parseDraft(item, shape.item, true, [...path, index], problems) ?? null,
    );
  }
  if (shape.control === 'text') return draft as string;
  const text = (draft as string).trim();
  if (shape.control === 'number' && !NUMBER.test(text)) return refuse('Expected a number, such as 12 or 0.5.');
  try {
    return parseJson(text, 'refuse');
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    if (shape.control === 'number') return refuse(`This number is ${error.reason} to hold exactly.`);
    return refuse(error.reason === 'syntax' ? `This is not JSON: ${error.message}` : error.message);
  }
}

export interface DraftChild extends Pick<ObjectField, 'shape' | 'required'> {
  key: string | number;
  draft: FieldDraft;
}

/** The members or items of a group. */
export function draftChildren(whole: FieldDraft, shape: FieldShape): DraftChild[] {
  return (Array.isArray(whole) ? whole : []).flatMap((draft, index): DraftChild | [] => {
    if (shape.control === 'list') return { key: index, draft, shape: shape.item, required: true };
    const member = shape.control === 'object' ? shape.members[index] : undefined;
    return member ? { ...member, key: member.name, draft } : [];
  });
}

/** The place of each field that the form shows now. */
export function fieldPaths(draft: FieldDraft, shape: FieldShape, path: JsonPath = []): string[] {
  const inside = draftChildren(draft, shape).flatMap((part) => fieldPaths(part.draft, part.shape, [...path, part.key]));
  return [showJsonPath(path), ...inside];
}

/** Whether `whole` has all that is in `part`. It may have more fields, such as defaults. */
export function containsValue(whole: Json | undefined, part: Json): boolean {
  if (typeof part !== 'object' || part === null) return whole === part;
  if (Array.isArray(part) ? !Array.isArray(whole) : !isObject(whole)) return false;
  return Object.entries(part).every(([key, member]) => containsValue(childOf(whole, key), member));
}
