// Moves the fields of a value that is written out in YAML, such as a `with` or a mocked result, to their new paths.
import { exampleOf } from '../types/example/index.ts';
import { hasKind, type Type } from '../types/index.ts';
import { fieldsOf, toYamlItem, type YamlItem } from '../yaml-edit/item.ts';
import { containerOf, type FieldPath, LIST_ITEM, typeAt } from './fields.ts';
import type { FieldMapping } from './mapping.ts';

/** Called for each field that is left out because it has no new path. */
export type OnUnmappedField = (path: FieldPath) => void;

/** Moves the fields of `item` in place. If `item` is inside a list, `scope` is its path, such as `lines[]`. */
export function reshape(
  item: YamlItem,
  mapping: FieldMapping,
  onUnmapped: OnUnmappedField,
  scope: FieldPath = [],
): void {
  if (!mapping.changesShape(scope)) return;
  if (Array.isArray(item.value)) {
    for (const inner of item.value) reshape(inner, mapping, onUnmapped, [...scope, LIST_ITEM]);
  }
  const fields = fieldsOf(item);
  if (!fields) return;
  const depth = mapping.newPathOf(scope)?.length ?? 0;
  const result = new Map<string, YamlItem>();

  function moveField(field: YamlItem, path: FieldPath): void {
    const [newPath, inner] = [mapping.newPathOf(path), fieldsOf(field)];
    const move = mapping.moveOf(path);
    if (inner && !move && mapping.changesShape(path)) {
      // If the new schema has this object too, the object keeps its style and comments.
      const relativePath = path.slice(scope.length);
      const isInNewSchema =
        containerOf(typeAt(mapping.after, [...(mapping.newPathOf(scope) ?? []), ...relativePath]))?.kind === 'object';
      if (isInNewSchema) setFieldAt(result, relativePath, { ...field, value: new Map() });
      for (const [name, value] of inner) moveField(value, [...path, name]);
      if (isInNewSchema && inner.size > 0) dropIfEmpty(result, relativePath);
    } else if (newPath) {
      if (Array.isArray(field.value)) reshape(field, mapping, onUnmapped, path);
      setFieldAt(result, newPath.slice(depth), field);
    } else if (mapping.isUnmapped(path) || (!move && mapping.changesShape(path))) onUnmapped(path);
    else if (!move) setFieldAt(result, path.slice(scope.length), field);
  }

  for (const [name, field] of fields) moveField(field, [...scope, name]);
  item.value = result;
}

/** Sets a field, and creates the objects on its path. If an object is there already, the two are merged. */
export function setFieldAt(fields: Map<string, YamlItem>, [name = '', ...rest]: FieldPath, item: YamlItem): void {
  const existing = fields.get(name);
  const [inner, added] = [fieldsOf(existing), fieldsOf(item)];
  if (rest.length > 0) {
    const group = inner ?? new Map<string, YamlItem>();
    if (!inner) fields.set(name, { value: group });
    setFieldAt(group, rest, item);
  } else fields.set(name, inner && added ? { ...item, value: new Map([...inner, ...added]) } : item);
}

function dropIfEmpty(fields: Map<string, YamlItem> | undefined, [name = '', ...rest]: FieldPath): void {
  const inner = fieldsOf(fields?.get(name));
  if (rest.length > 0) dropIfEmpty(inner, rest);
  else if (inner?.size === 0) fields?.delete(name);
}

/** Fills each missing required field of a mocked value with an example. */
export function fillRequiredFields(item: YamlItem, type: Type): void {
  const container = containerOf(type);
  if (container?.kind === 'list' && Array.isArray(item.value)) {
    for (const inner of item.value) fillRequiredFields(inner, container.item);
  }
  const fields = fieldsOf(item);
  if (container?.kind !== 'object' || !fields) return;
  for (const [name, field] of container.fields) {
    const existing = fields.get(name);
    const value = existing || hasKind(field, 'absent') ? undefined : exampleOf(field);
    if (existing) fillRequiredFields(existing, field);
    if (value !== undefined) fields.set(name, toYamlItem(value));
  }
}
