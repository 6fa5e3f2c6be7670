import { exampleOf } from '../types/example/index.ts';
import { hasKind, type Type } from '../types/index.ts';
import { fieldsOf, toYamlItem, type YamlItem } from '../yaml-edit/item.ts';
import { containerOf, type FieldPath, LIST_ITEM, typeAt } from './fields.ts';
import type { FieldMapping } from './mapping.ts';

/** Told of a field that is left out because it has no place. */
export type OnUnmappedField = (path: FieldPath) => void;

/** Moves the fields of a written value to their new places. `scope` is the list that the value is an item of. */
export function reshape(item: YamlItem, mapping: FieldMapping, onLost: OnUnmappedField, scope: FieldPath = []): void {
  if (!mapping.reshapes(scope)) return;
  if (Array.isArray(item.value)) {
    for (const inner of item.value) reshape(inner, mapping, onLost, [...scope, LIST_ITEM]);
  }
  const fields = fieldsOf(item);
  if (!fields) return;
  const depth = mapping.placeOf(scope)?.length ?? 0;
  const result = new Map<string, YamlItem>();

  function carry(field: YamlItem, path: FieldPath): void {
    const [place, inner] = [mapping.placeOf(path), fieldsOf(field)];
    const move = mapping.of(path);
    if (inner && !move && mapping.reshapes(path)) {
      // The object itself stays, with its style and comments, if the new schema has it too.
      const own = path.slice(scope.length);
      const isKept = containerOf(typeAt(mapping.after, [...(mapping.placeOf(scope) ?? []), ...own]))?.kind === 'object';
      if (isKept) setFieldAt(result, own, { ...field, value: new Map() });
      for (const [name, value] of inner) carry(value, [...path, name]);
      if (isKept && inner.size > 0) dropIfEmpty(result, own);
    } else if (place) {
      if (Array.isArray(field.value)) reshape(field, mapping, onLost, path);
      setFieldAt(result, place.slice(depth), field);
    } else if (mapping.isOpen(path) || (!move && mapping.reshapes(path))) onLost(path);
    else if (!move) setFieldAt(result, path.slice(scope.length), field);
  }

  for (const [name, field] of fields) carry(field, [...scope, name]);
  item.value = result;
}

/** Sets a field, making the objects around it. Objects that meet at one place are joined. */
export function setFieldAt(fields: Map<string, YamlItem>, [name = '', ...rest]: FieldPath, item: YamlItem): void {
  const there = fields.get(name);
  const [inner, added] = [fieldsOf(there), fieldsOf(item)];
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

/** Gives a mocked result the required fields that the old one did not have. */
export function fillRequiredFields(item: YamlItem, type: Type): void {
  const container = containerOf(type);
  if (container?.kind === 'list' && Array.isArray(item.value)) {
    for (const inner of item.value) fillRequiredFields(inner, container.item);
  }
  const fields = fieldsOf(item);
  if (container?.kind !== 'object' || !fields) return;
  for (const [name, field] of container.fields) {
    const there = fields.get(name);
    const value = there || hasKind(field, 'absent') ? undefined : exampleOf(field);
    if (there) fillRequiredFields(there, field);
    if (value !== undefined) fields.set(name, toYamlItem(value));
  }
}
