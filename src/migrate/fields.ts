import { hasKind, membersOf, type Type, type TypeOf } from '../types/index.ts';

/** Stands in a path for any item of a list. */
export const LIST_ITEM = '[]';
export type FieldPath = string[];

/** A field that is moved as one piece, or a list whose items have fields of their own. */
export interface LeafField {
  path: FieldPath;
  type: Type;
  required: boolean;
}

const MOST_DEPTH = 8;

export function showField(path: FieldPath): string {
  return path.join('.').replaceAll(`.${LIST_ITEM}`, LIST_ITEM);
}

export function parseField(text: string): FieldPath {
  return text.normalize('NFC').replaceAll(LIST_ITEM, `.${LIST_ITEM}`).split('.').filter(Boolean);
}

export function startsWith(path: FieldPath, prefix: FieldPath): boolean {
  return prefix.every((name, at) => path[at] === name);
}

/** The list that a field is in, as the path of its items; empty outside any list. */
export function enclosingListItem(path: FieldPath): FieldPath {
  return path.slice(0, path.lastIndexOf(LIST_ITEM) + 1);
}

/** The one object or list that a value is when it is there and not null. */
export function containerOf(type: Type | undefined): TypeOf<'object' | 'list'> | undefined {
  const [only, ...others] = type ? membersOf(type).filter(({ kind }) => kind !== 'absent' && kind !== 'null') : [];
  return others.length === 0 && (only?.kind === 'object' || only?.kind === 'list') ? only : undefined;
}

export function isNullable(type: Type | undefined): boolean {
  return type !== undefined && (hasKind(type, 'absent') || hasKind(type, 'null'));
}

export function typeAt(type: Type | undefined, path: FieldPath): Type | undefined {
  return path.reduce((outer, name) => {
    const container = containerOf(outer);
    return container?.kind === 'list' ? (name === LIST_ITEM ? container.item : undefined) : container?.fields.get(name);
  }, type);
}

export function leafFieldsOf(type: Type, path: FieldPath = [], required = true, around: Type[] = []): LeafField[] {
  const container = containerOf(type);
  const own = path.length === 0 || path.at(-1) === LIST_ITEM ? [] : [{ path, type, required }];
  if (!container || around.includes(container) || path.length >= MOST_DEPTH) return own;
  if (container.kind === 'list')
    return [...own, ...leafFieldsOf(container.item, [...path, LIST_ITEM], true, [...around, container])];
  const inner = [...container.fields].flatMap(([name, field]) =>
    leafFieldsOf(field, [...path, name], required && !hasKind(field, 'absent'), [...around, container]),
  );
  return inner.length > 0 ? inner : own;
}
