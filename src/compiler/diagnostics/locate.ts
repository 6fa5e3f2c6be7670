// Finds the range of text in a YAML file that a `Place` refers to.
import type { Scalar } from 'yaml';
import {
  type Alias,
  isAlias,
  isCollection,
  isMap,
  isScalar,
  isSeq,
  type Pair,
  type ParsedNode,
  type YAMLMap,
} from 'yaml';
import { aliasResolver, isMergeKey, keyName, parseYamlDocument } from '../parse/document.ts';
import type { Place } from './diagnostic.ts';

type Range = [number, number];
type ParsedPair = Pair<ParsedNode, ParsedNode | null>;

/** A place in a plain text file has this as its path. Its span then counts from the start of the file. */
export const PLAIN_TEXT = -1;

export interface LocatedRange {
  range: Range;
  /** The first alias on the path to the place, if the value is written under an anchor. */
  alias?: Range;
  /** Quotes a replacement so that it can be put in the range. It is absent if the range is only near the place. */
  write?: (text: string) => string;
}

export const verbatim = (text: string): string => text;

const QUOTING: Record<string, LocatedRange['write']> = {
  QUOTE_DOUBLE: (text) => JSON.stringify(text).slice(1, -1),
  QUOTE_SINGLE: (text) => text.replaceAll("'", "''"),
};

/**
 * Finds places in one YAML file. For a path that does not exist, it returns the deepest value on the path that does.
 */
export class YamlLocator {
  readonly #root: ParsedNode | null;
  readonly #resolve: ReturnType<typeof aliasResolver>;
  readonly #entries = new Map<YAMLMap, Map<string, { pair: ParsedPair; alias?: Alias.Parsed }>>();
  readonly #spanFinders = new Map<Scalar, ReturnType<typeof spanFinder>>();

  constructor(private readonly text: string) {
    const document = parseYamlDocument(text);
    this.#root = document.contents;
    this.#resolve = aliasResolver(document);
  }

  locate(place: Place): LocatedRange {
    let node = this.#root;
    let key: ParsedNode | undefined;
    let alias: Alias.Parsed | undefined;
    const located = (range: Range, write?: LocatedRange['write']): LocatedRange => ({
      range,
      alias: alias && rangeOf(alias),
      write,
    });

    for (const segment of place.path) {
      const parent = this.#target(node);
      const entry = isMap(parent) ? this.#entriesOf(parent).get(String(segment)) : undefined;
      const item = isSeq(parent) ? (parent.items[Number(segment)] as ParsedNode | undefined) : undefined;
      if (!entry && !item) return located(shownRangeOf(node, key));
      alias ??= isAlias(node) ? node : entry?.alias;
      [node, key] = [item ?? entry?.pair.value ?? null, entry?.pair.key];
    }
    if (place.key && key) return located(rangeOf(key), place.span ? undefined : verbatim);
    const scalar = this.#target(node);
    if (!place.span || !isScalar(scalar))
      return located(shownRangeOf(node, key), isShownByKey(node) ? undefined : verbatim);
    if (isAlias(node)) alias ??= node;
    const find = this.#spanFinders.get(scalar) ?? spanFinder(scalar, this.text);
    this.#spanFinders.set(scalar, find);
    return located(find(place.span), QUOTING[scalar.type ?? ''] ?? verbatim);
  }

  #target(node: ParsedNode | null): ParsedNode | null {
    return isAlias(node) ? ((this.#resolve(node) as ParsedNode | undefined) ?? null) : node;
  }

  #entriesOf(map: YAMLMap.Parsed): Map<string, { pair: ParsedPair; alias?: Alias.Parsed }> {
    let entries = this.#entries.get(map);
    if (entries) return entries;
    entries = new Map();
    this.#entries.set(map, entries);
    for (const pair of map.items.toReversed()) if (!isMergeKey(pair)) entries.set(keyName(pair.key) ?? '', { pair });
    for (const { value } of map.items.filter(isMergeKey)) {
      const merged = this.#target(value);
      for (const source of isSeq(merged) ? (merged.items as ParsedNode[]) : [value]) {
        const target = this.#target(source);
        for (const [name, { pair }] of isMap(target) ? this.#entriesOf(target) : []) {
          if (!entries.has(name)) entries.set(name, { pair, alias: isAlias(source) ? source : undefined });
        }
      }
    }
    return entries;
  }
}

function rangeOf(node: ParsedNode): Range {
  return [node.range[0], node.range[1]];
}

/** A diagnostic points to the key of a value that is empty or that takes up lines of its own. */
function isShownByKey(node: ParsedNode | null): boolean {
  return !node || node.range[0] === node.range[1] || (isCollection(node) && !node.flow);
}

function shownRangeOf(node: ParsedNode | null, key: ParsedNode | undefined): Range {
  const shown = isShownByKey(node) ? (key ?? node) : node;
  return shown ? rangeOf(shown) : [0, 0];
}

const PIECES: Record<string, RegExp> = {
  QUOTE_DOUBLE: /\\(?:x\w{2}|u\w{4}|U\w{8}|[\s\S])|\S/g,
  QUOTE_SINGLE: /''|\S/g,
};

/**
 * Returns a function that maps a span of a scalar's value to a range of the source text. Folding and indentation change
 * only white space, so the value's other characters match the source's other characters and escapes, in order.
 */
export function spanFinder(scalar: Scalar.Parsed, text: string): (span: [number, number]) => [number, number] {
  const [start, end] = scalar.range;
  const type = scalar.type ?? 'PLAIN';
  const isQuoted = type.startsWith('QUOTE');
  const from = type.startsWith('BLOCK') ? text.indexOf('\n', start) + 1 || end : start + Number(isQuoted);
  const written: [number, number][] = [];
  for (const { 0: piece, index } of text.slice(from, end - Number(isQuoted)).matchAll(PIECES[type] ?? /\S/g)) {
    for (let units = visibleUnits(piece); units > 0; units--) written.push([from + index, from + index + piece.length]);
  }
  // For each offset in the value, this counts the characters before it that are not white space.
  const before = new Uint32Array(scalar.source.length + 1);
  for (let at = 0; at < scalar.source.length; at++)
    before[at + 1] = (before[at] ?? 0) + Number(/\S/.test(scalar.source.charAt(at)));

  return ([spanStart, spanEnd]) => {
    const [first, next] = [before[spanStart] ?? written.length, before[spanEnd] ?? written.length];
    const begin = written[first]?.[0] ?? written.at(-1)?.[1] ?? start;
    return [begin, Math.max(begin, written[next - 1]?.[1] ?? begin)];
  };
}

/** Counts the UTF-16 units, other than white space, that a character or an escape in the source stands for. */
function visibleUnits(piece: string): number {
  if (piece.length === 1 || piece === "''") return 1;
  if (piece.length === 2) return /[\snrtvf_LP]/.test(piece.charAt(1)) ? 0 : 1;
  return String.fromCodePoint(Number.parseInt(piece.slice(2), 16)).trim().length;
}
