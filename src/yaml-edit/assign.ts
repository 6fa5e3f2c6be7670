import { isScalar } from 'yaml';
import { canonical, isObject, type Json, type JsonObject } from '../expr/value.ts';
import { groupBy } from '../plan/collections.ts';
import { fieldsOf, type Item, itemOf, jsonOf, membersOf } from './item.ts';

/** The item for a new value, made of as much of the old one as still fits, so that those parts keep their bytes. */
export function assigned(old: Item | undefined, value: Json): Item {
  if (!old) return itemOf(value);
  if (canonical(jsonOf(old)) === canonical(value)) return old;
  const fields = fieldsOf(old);
  if (fields && isObject(value)) return { ...old, ...assignedFields(fields, value) };
  if (Array.isArray(old.value) && Array.isArray(value)) return { ...old, ...assignedItems(old.value, value) };
  // Where nothing was written, there is no place for the value to go.
  if (isScalar(old.node) && old.node.source === '' && old.value === null) return itemOf(value);
  return { ...old, value: itemOf(value).value, isReplaced: true, dropped: membersOf(old) };
}

type Members = Pick<Item, 'value' | 'dropped'>;

function assignedFields(old: Map<string, Item>, value: JsonObject): Members {
  const wanted = new Map(Object.entries(value));
  const names = new Set([...[...old.keys()].filter((name) => wanted.has(name)), ...wanted.keys()]);
  const dropped = [...old].flatMap(([name, item]) => (wanted.has(name) ? [] : item));
  return {
    value: new Map([...names].map((name) => [name, assigned(old.get(name), wanted.get(name) as Json)])),
    ...((dropped.length > 0 || wanted.size !== old.size) && { dropped }),
  };
}

/**
 * An item that is still there keeps its text, and a mapping that is still identified by the same field is edited.
 * Any other value is a new item. It takes the layout of one that went, but none of its comments.
 */
function assignedItems(old: Item[], values: Json[]): Members {
  const unused = new Set(old);
  const kept: (Item | undefined)[] = [];
  const key = identifyingField(old);
  const identity = (value: Json): string | undefined =>
    key !== undefined && isObject(value) && Object.hasOwn(value, key) ? canonical(value[key]) : undefined;
  for (const keyOf of [canonical, identity]) {
    const candidates = groupBy([...unused].reverse(), (item) => keyOf(jsonOf(item)));
    candidates.delete(undefined);
    for (const [at, value] of values.entries()) {
      kept[at] ??= candidates.get(keyOf(value))?.pop();
      unused.delete(kept[at] as Item);
    }
  }
  const gone = [...unused].reverse();
  const isInPlace = old.length === values.length && old.every((item, at) => item === kept[at]);
  return {
    value: values.map((value, at) => assigned(kept[at] ?? gone.pop(), value)),
    ...(!isInPlace && { dropped: [...unused] }),
  };
}

/** `id`, `name` or else the first field, among those that have another value in each item. */
function identifyingField(items: Item[]): string | undefined {
  return ['id', 'name', ...(fieldsOf(items[0])?.keys() ?? [])].find((name) => {
    const values = items.flatMap((item) => fieldsOf(item)?.get(name) ?? []).map((field) => canonical(jsonOf(field)));
    return new Set(values).size === items.length;
  });
}
