import { exampleOf } from '../types/example/index.ts';
import { hasKind, type Type } from '../types/index.ts';
import { fieldsOf, type Item, itemOf } from '../yaml-edit/item.ts';
import { containerOf, EACH, type FieldPath, typeAt } from './fields.ts';
import type { Mapping } from './mapping.ts';

/** Told of a field that is left out because it has no place. */
export type OnLost = (path: FieldPath) => void;

/** Moves the fields of a written value to their new places. `scope` is the list that the value is an item of. */
export function reshape(item: Item, mapping: Mapping, onLost: OnLost, scope: FieldPath = []): void {
  if (!mapping.reshapes(scope)) return;
  if (Array.isArray(item.value)) {
    for (const inner of item.value) reshape(inner, mapping, onLost, [...scope, EACH]);
  }
  const fields = fieldsOf(item);
  if (!fields) return;
  const depth = mapping.placeOf(scope)?.length ?? 0;
  const result = new Map<string, Item>();

  function carry(field: Item, path: FieldPath): void {
    const [place, inner] = [mapping.placeOf(path), fieldsOf(field)];
    const move = mapping.of(path);
    if (inner && !move && mapping.reshapes(path)) {
      // The object itself stays, with its style and comments, if the new schema has it too.
      const own = path.slice(scope.length);
      const isKept = containerOf(typeAt(mapping.after, [...(mapping.placeOf(scope) ?? []), ...own]))?.kind === 'object';
      if (isKept) put(result, own, { ...field, value: new Map() });
      for (const [name, value] of inner) carry(value, [...path, name]);
      if (isKept && inner.size > 0) dropIfEmpty(result, own);
    } else if (place) {
      if (Array.isArray(field.value)) reshape(field, mapping, onLost, path);
      put(result, place.slice(depth), field);
    } else if (mapping.isOpen(path) || (!move && mapping.reshapes(path))) onLost(path);
    else if (!move) put(result, path.slice(scope.length), field);
  }

  for (const [name, field] of fields) carry(field, [...scope, name]);
  item.value = result;
}

/** Sets a field, making the objects around it. Objects that meet at one place are joined. */
export function put(fields: Map<string, Item>, [name = '', ...rest]: FieldPath, item: Item): void {
  const there = fields.get(name);
  const [inner, added] = [fieldsOf(there), fieldsOf(item)];
  if (rest.length > 0) {
    const group = inner ?? new Map<string, Item>();
    if (!inner) fields.set(name, { value: group });
    put(group, rest, item);
  } else fields.set(name, inner && added ? { ...item, value: new Map([...inner, ...added]) } : item);
}

function dropIfEmpty(fields: Map<string, Item> | undefined, [name = '', ...rest]: FieldPath): void {
  const inner = fieldsOf(fields?.get(name));
  if (rest.length > 0) dropIfEmpty(inner, rest);
  else if (inner?.size === 0) fields?.delete(name);
}

/** Gives a mocked result the required fields that the old one did not have. */
export function complete(item: Item, type: Type): void {
  const container = containerOf(type);
  if (container?.kind === 'list' && Array.isArray(item.value)) {
    for (const inner of item.value) complete(inner, container.item);
  }
  const fields = fieldsOf(item);
  if (container?.kind !== 'object' || !fields) return;
  for (const [name, field] of container.fields) {
    const there = fields.get(name);
    const value = there || hasKind(field, 'absent') ? undefined : exampleOf(field);
    if (there) complete(there, field);
    if (value !== undefined) fields.set(name, itemOf(value));
  }
}
