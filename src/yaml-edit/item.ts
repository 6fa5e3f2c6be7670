import { isMap, isSeq, type Pair, type ParsedNode } from 'yaml';
import { isMergeKey, keyName } from '../compiler/parse/document.ts';
import { isObject, type Json } from '../expr/value.ts';
import { childOf } from '../schema/pointer.ts';

export type ParsedPair = Pair<ParsedNode, ParsedNode | null>;
export type Splice = [start: number, end: number, text: string];

/** A value of a YAML file that can be edited, and that remembers where it was written. Aliases are written out. */
export interface YamlItem {
  value: null | boolean | number | string | YamlItem[] | Map<string, YamlItem>;
  /** Absent for what is new, or comes from an alias or a merge. */
  node?: ParsedNode;
  /** The key and value that it was written as. They move with it. */
  pair?: ParsedPair;
  /** Changes within a string, by its own offsets. */
  splices?: Splice[];
  /** The value is no longer what `node` says. */
  isReplaced?: true;
  /**
   * Set where members were added, moved, removed or replaced, and each comment must stay with its own member.
   * These are the old members that went, whose comments go with them.
   */
  dropped?: YamlItem[];
}

export function toYamlItem(value: Json, node?: ParsedNode, pair?: ParsedPair): YamlItem {
  if (Array.isArray(value)) {
    const nodes = isSeq(node) ? (node.items as ParsedNode[]) : [];
    return { value: value.map((inner, at) => toYamlItem(inner, nodes[at])), node, pair };
  }
  if (!isObject(value)) return { value, node, pair };
  const pairs = isMap(node) ? (node.items as ParsedPair[]).filter((one) => !isMergeKey(one)) : [];
  const written = new Map(pairs.map((one) => [keyName(one.key) ?? '', one]));
  // An object lists keys such as `404` first, wherever they were written.
  const names = new Set([...written.keys(), ...Object.keys(value)]);
  const entries = [...names].map((name): [string, YamlItem] => {
    const own = written.get(name);
    return [name, toYamlItem(childOf(value, name) ?? null, own?.value ?? undefined, own)];
  });
  return { value: new Map(entries), node, pair };
}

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

/** A list's items, or a mapping's values. */
export function childItems({ value }: YamlItem): YamlItem[] {
  return typeof value === 'object' && value !== null ? [...value.values()] : [];
}

export function itemAt(item: YamlItem | undefined, path: (string | number)[]): YamlItem | undefined {
  return path.reduce(
    (parent, step) => (Array.isArray(parent?.value) ? parent.value[Number(step)] : fieldsOf(parent)?.get(String(step))),
    item,
  );
}

/** A list's items, or the item itself where one may stand for a list. */
export function asItemList(item: YamlItem | undefined): YamlItem[] {
  return Array.isArray(item?.value) ? item.value : item ? [item] : [];
}

/** Adds a field right after another one, or last. */
export function insertFieldAfter(item: YamlItem, earlier: string | undefined, name: string, field: YamlItem): void {
  const entries = [...(fieldsOf(item) ?? [])];
  entries.splice(entries.findIndex(([key]) => key === earlier) + 1 || entries.length, 0, [name, field]);
  item.value = new Map(entries);
}

/** Gives a string another text, in the style that it has. */
export function setText(item: YamlItem, text: string): void {
  item.splices = [[0, String(item.value).length, text]];
}
