// Paths to the fields of an input or an output, such as `lines[].sku`, and lookups of those paths in a type.
import { hasKind, membersOf, type Type, type TypeOf } from '../types/index.ts';

/** The segment of a path that means any item of a list. */
export const LIST_ITEM = '[]';
export type FieldPath = string[];

/** A field that moves as a whole, or a list whose items have fields of their own. */
export interface LeafField {
  path: FieldPath;
  type: Type;
  required: boolean;
}

const MAX_DEPTH = 8;

export function showField(path: FieldPath): string {
  return path.join('.').replaceAll(`.${LIST_ITEM}`, LIST_ITEM);
}

export function parseField(text: string): FieldPath {
  return text.normalize('NFC').replaceAll(LIST_ITEM, `.${LIST_ITEM}`).split('.').filter(Boolean);
}

export function startsWith(path: FieldPath, prefix: FieldPath): boolean {
  return prefix.every((name, index) => path[index] === name);
}

/**
 * Returns the path of the innermost list item that contains a field: `lines[]` for `lines[].sku`. It is empty for a
 * field outside any list.
 */
export function enclosingListItem(path: FieldPath): FieldPath {
  return path.slice(0, path.lastIndexOf(LIST_ITEM) + 1);
}

/** Returns the object or list type that remains once null and absent are left out, if exactly one type remains. */
export function containerOf(type: Type | undefined): TypeOf<'object' | 'list'> | undefined {
  const [only, ...others] = type ? membersOf(type).filter(({ kind }) => kind !== 'absent' && kind !== 'null') : [];
  return others.length === 0 && (only?.kind === 'object' || only?.kind === 'list') ? only : undefined;
}

/** Whether a value of this type may be null or absent. */
export function isNullable(type: Type | undefined): boolean {
  return type !== undefined && (hasKind(type, 'absent') || hasKind(type, 'null'));
}

/** Returns the type of the field at a path, or undefined if the type declares no such field. */
export function typeAt(type: Type | undefined, path: FieldPath): Type | undefined {
  return path.reduce((outer, name) => {
    const container = containerOf(outer);
    return container?.kind === 'list' ? (name === LIST_ITEM ? container.item : undefined) : container?.fields.get(name);
  }, type);
}

/** Lists the leaf fields of a type. The walk stops at a recursive type and at `MAX_DEPTH`. */
export function leafFieldsOf(type: Type, path: FieldPath = [], required = true, ancestors: Type[] = []): LeafField[] {
  const container = containerOf(type);
  const self = path.length === 0 || path.at(-1) === LIST_ITEM ? [] : [{ path, type, required }];
  if (!container || ancestors.includes(container) || path.length >= MAX_DEPTH) return self;
  if (container.kind === 'list')
    return [...self, ...leafFieldsOf(container.item, [...path, LIST_ITEM], true, [...ancestors, container])];
  const inner = [...container.fields].flatMap(([name, field]) =>
    leafFieldsOf(field, [...path, name], required && !hasKind(field, 'absent'), [...ancestors, container]),
  );
  return inner.length > 0 ? inner : self;
}
