// The editable tree of a YAML file, and helpers that read and change it.
import { isMap, isSeq, type Pair, type ParsedNode } from 'yaml';
import { isMergeKey, keyName } from '../compiler/index.ts';
import { isObject, type Json } from '../expr/value.ts';
import { childOf } from '../schema/pointer.ts';

export type ParsedPair = Pair<ParsedNode, ParsedNode | null>;
/** Replaces the text from `start` up to `end`. */
export type Splice = [start: number, end: number, text: string];

/**
 * An editable value of a YAML file, which remembers where it was written. An alias is expanded to a copy of its value.
 */
export interface YamlItem {
  value: null | boolean | number | string | YamlItem[] | Map<string, YamlItem>;
  /** The parser's node. It is absent for a new value, and for a value that comes from an alias or a `<<` merge. */
  node?: ParsedNode;
  /** The `key: value` pair that the item was written as. The pair's text moves with the item. */
  pair?: ParsedPair;
  /** Pending edits of a string value. The offsets count from the start of the string, not of the file. */
  splices?: Splice[];
  /** Set when the value was replaced, so that the text of `node` is out of date. */
  isReplaced?: true;
  /**
   * The old members of this list or mapping that were removed; their comments are removed with them. It is set,
   * possibly to an empty list, whenever members were added, moved, removed or replaced, which tells the writer to keep
   * each comment with its own member.
   */
  removedMembers?: YamlItem[];
}

/** Makes an item for a value. For a value that was read from a file, `node` and `pair` say where it is written. */
export function toYamlItem(value: Json, node?: ParsedNode, pair?: ParsedPair): YamlItem {
  if (Array.isArray(value)) {
    const nodes = isSeq(node) ? (node.items as ParsedNode[]) : [];
    return { value: value.map((inner, index) => toYamlItem(inner, nodes[index])), node, pair };
  }
  if (!isObject(value)) return { value, node, pair };
  const pairs = isMap(node) ? (node.items as ParsedPair[]).filter((pair) => !isMergeKey(pair)) : [];
  const written = new Map(pairs.map((pair) => [keyName(pair.key) ?? '', pair]));
  // A JavaScript object lists numeric keys such as `404` first, so the order is taken from the file.
  const names = new Set([...written.keys(), ...Object.keys(value)]);
  const entries = [...names].map((name): [string, YamlItem] => {
    const writtenPair = written.get(name);
    return [name, toYamlItem(childOf(value, name) ?? null, writtenPair?.value ?? undefined, writtenPair)];
  });
  return { value: new Map(entries), node, pair };
}

/** Returns the value of an item, with all its edits applied. */
export function itemToJson({ value, splices }: YamlItem): Json {
  if (Array.isArray(value)) return value.map(itemToJson);
  if (value instanceof Map) return Object.fromEntries([...value].map(([name, item]) => [name, itemToJson(item)]));
  return splices && typeof value === 'string' ? applySplices(value, splices) : value;
}

export function applySplices(text: string, splices: Splice[]): string {
  let [result, from] = ['', 0];
  for (const [start, end, inserted] of splices.toSorted(([a], [b]) => a - b)) {
    result += text.slice(from, start) + inserted;
    from = end;
  }
  return result + text.slice(from);
}

export function fieldsOf(item: YamlItem | undefined): Map<string, YamlItem> | undefined {
  return item?.value instanceof Map ? item.value : undefined;
}

/** Returns the items of a list or the values of a mapping. */
export function childItems({ value }: YamlItem): YamlItem[] {
  return typeof value === 'object' && value !== null ? [...value.values()] : [];
}

export function itemAt(item: YamlItem | undefined, path: (string | number)[]): YamlItem | undefined {
  return path.reduce(
    (parent, step) => (Array.isArray(parent?.value) ? parent.value[Number(step)] : fieldsOf(parent)?.get(String(step))),
    item,
  );
}

/** Returns the items of a list. A single value counts as a list of one, as in `tools: pay`. */
export function asItemList(item: YamlItem | undefined): YamlItem[] {
  return Array.isArray(item?.value) ? item.value : item ? [item] : [];
}

/** Adds a field right after the field `earlier`, or at the end if there is no such field. */
export function insertFieldAfter(item: YamlItem, earlier: string | undefined, name: string, field: YamlItem): void {
  const entries = [...(fieldsOf(item) ?? [])];
  entries.splice(entries.findIndex(([key]) => key === earlier) + 1 || entries.length, 0, [name, field]);
  item.value = new Map(entries);
}

/** Replaces the text of a string, and keeps its style of quotes. */
export function setText(item: YamlItem, text: string): void {
  item.splices = [[0, String(item.value).length, text]];
}
