import { isScalar } from 'yaml';
import { canonicalJson, isObject, type Json, type JsonObject } from '../expr/value.ts';
import { groupBy } from '../plan/collections.ts';
import { childItems, fieldsOf, itemToJson, toYamlItem, type YamlItem } from './item.ts';

/**
 * Returns an item that holds `value`. It reuses every part of the old item that still fits, so that those parts keep
 * their text and comments in the file.
 */
export function withNewValue(old: YamlItem | undefined, value: Json): YamlItem {
  if (!old) return toYamlItem(value);
  if (canonicalJson(itemToJson(old)) === canonicalJson(value)) return old;
  const fields = fieldsOf(old);
  if (fields && isObject(value)) return { ...old, ...withNewFields(fields, value) };
  if (Array.isArray(old.value) && Array.isArray(value)) return { ...old, ...withNewItems(old.value, value) };
  // An empty value, as in `key:`, has no text that could be replaced.
  if (isScalar(old.node) && old.node.source === '' && old.value === null) return toYamlItem(value);
  return { ...old, value: toYamlItem(value).value, isReplaced: true, removedMembers: childItems(old) };
}

type Members = Pick<YamlItem, 'value' | 'removedMembers'>;

function withNewFields(old: Map<string, YamlItem>, value: JsonObject): Members {
  const wanted = new Map(Object.entries(value));
  const names = new Set([...[...old.keys()].filter((name) => wanted.has(name)), ...wanted.keys()]);
  const removedMembers = [...old].flatMap(([name, item]) => (wanted.has(name) ? [] : item));
  return {
    value: new Map([...names].map((name) => [name, withNewValue(old.get(name), wanted.get(name) as Json)])),
    ...((removedMembers.length > 0 || wanted.size !== old.size) && { removedMembers }),
  };
}

/**
 * Matches the new values of a list with its old items. An unchanged item keeps its text, and a mapping with the same
 * identifying field (such as `id`) is edited in place. Any other value becomes a new item, which takes the layout of a
 * removed item but none of its comments.
 */
function withNewItems(old: YamlItem[], values: Json[]): Members {
  const unused = new Set(old);
  const matchedItems: (YamlItem | undefined)[] = [];
  const key = identifyingField(old);
  const identity = (value: Json): string | undefined =>
    key !== undefined && isObject(value) && Object.hasOwn(value, key) ? canonicalJson(value[key]) : undefined;
  for (const keyOf of [canonicalJson, identity]) {
    const candidates = groupBy([...unused].reverse(), (item) => keyOf(itemToJson(item)));
    candidates.delete(undefined);
    for (const [index, value] of values.entries()) {
      matchedItems[index] ??= candidates.get(keyOf(value))?.pop();
      unused.delete(matchedItems[index] as YamlItem);
    }
  }
  const removed = [...unused].reverse();
  const isInPlace = old.length === values.length && old.every((item, index) => item === matchedItems[index]);
  return {
    value: values.map((value, index) => withNewValue(matchedItems[index] ?? removed.pop(), value)),
    ...(!isInPlace && { removedMembers: [...unused] }),
  };
}

/** Finds a field whose value is different in every item. It tries `id`, then `name`, then the fields in order. */
function identifyingField(items: YamlItem[]): string | undefined {
  return ['id', 'name', ...(fieldsOf(items[0])?.keys() ?? [])].find((name) => {
    const values = items
      .flatMap((item) => fieldsOf(item)?.get(name) ?? [])
      .map((field) => canonicalJson(itemToJson(field)));
    return new Set(values).size === items.length;
  });
}
