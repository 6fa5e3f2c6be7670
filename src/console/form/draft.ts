// What has been typed into a form, and the value that it stands for.
import { JsonError, parseJson } from '../../expr/json.ts';
import { isObject, type Json } from '../../expr/value.ts';
import { childOf, type Path } from '../../schema/pointer.ts';
import { showPath } from '../../schema/wording.ts';
import type { Member, Shape } from './shape.ts';

/** Text for a single control, one draft for each member or item of a group, and null for a group left out. */
export type Draft = string | Draft[] | null | typeof WITHHELD;

/** Stands for sensitive text that was typed before a reload, and was kept out of the browser's storage. */
export const WITHHELD = false;
export const TYPE_AGAIN = 'This may be sensitive, so it was not kept over the reload. Type it again.';

/** By `showPath` of the field, which is how the server names it too. */
export type Problems = Map<string, string>;

export const REQUIRED = 'This is required.';
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;

/** Begins with the value given, or else the default. */
export function draftOf(shape: Shape, required: boolean, given: Json | undefined = shape.schema.default): Draft {
  const value = given === null && shape.control !== 'json' && shape.control !== 'choice' ? undefined : given;
  switch (shape.control) {
    case 'object':
      if (!required && !isObject(value)) return null;
      return shape.members.map((member) => draftOf(member.shape, member.required, childOf(value, member.name)));
    case 'list':
      if (Array.isArray(value)) return value.map((item) => draftOf(shape.item, true, item));
      return required ? [] : null;
    case 'text':
      return typeof value === 'string' ? value : '';
    default:
      return JSON.stringify(value, null, shape.control === 'json' ? 2 : 0) ?? '';
  }
}

/** The server fills in such a field if it is left out. */
export const hasDefault = ({ schema }: Shape): boolean => (schema.default ?? null) !== null;

/**
 * An empty field is left out, unless its default would then come back. What is wrong goes to `problems`; the server
 * checks the rest of the schema.
 */
export function valueIn(
  draft: Draft,
  shape: Shape,
  required: boolean,
  path: Path,
  problems: Problems,
): Json | undefined {
  const refuse = (problem: string): undefined => void problems.set(showPath(path), problem);
  if (draft === WITHHELD) return refuse(TYPE_AGAIN);
  if (draft === null || draft === '') {
    if (!required && !hasDefault(shape)) return undefined;
    if (shape.nullable) return null;
    if (required) return refuse(REQUIRED);
    if (shape.control === 'text' || shape.control === 'list') return shape.control === 'text' ? '' : [];
    return refuse(`This cannot be empty. Its default is ${JSON.stringify(shape.schema.default)}.`);
  }
  if (shape.control === 'object') {
    const entries = shape.members.map(({ name, shape: inner, required: needed }, index) => [
      name,
      valueIn(draft[index] as Draft, inner, needed, [...path, name], problems),
    ]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  if (shape.control === 'list') {
    return (draft as Draft[]).map((item, index) => valueIn(item, shape.item, true, [...path, index], problems) ?? null);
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

export interface Part extends Pick<Member, 'shape' | 'required'> {
  key: string | number;
  draft: Draft;
}

/** The members or items of a group. */
export function partsOf(whole: Draft, shape: Shape): Part[] {
  return (Array.isArray(whole) ? whole : []).flatMap((draft, index): Part | [] => {
    if (shape.control === 'list') return { key: index, draft, shape: shape.item, required: true };
    const member = shape.control === 'object' ? shape.members[index] : undefined;
    return member ? { ...member, key: member.name, draft } : [];
  });
}

/** The place of each field that the form shows now. */
export function placesIn(draft: Draft, shape: Shape, path: Path = []): string[] {
  const inside = partsOf(draft, shape).flatMap((part) => placesIn(part.draft, part.shape, [...path, part.key]));
  return [showPath(path), ...inside];
}

/** Whether `whole` has all that is in `part`. It may have more fields, such as defaults. */
export function holds(whole: Json | undefined, part: Json): boolean {
  if (typeof part !== 'object' || part === null) return whole === part;
  if (Array.isArray(part) ? !Array.isArray(whole) : !isObject(whole)) return false;
  return Object.entries(part).every(([key, member]) => holds(childOf(whole, key), member));
}
