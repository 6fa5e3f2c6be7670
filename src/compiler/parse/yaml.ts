import {
  type Alias,
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type Pair,
  type ParsedNode,
  type YAMLMap,
} from 'yaml';
import { isObject, type Json, type JsonObject, writeField } from '../../expr/value.ts';
import type { Place } from '../diagnostics/diagnostic.ts';
import { keyProblem, plainScalarProblem, tagProblem } from './ambiguous-yaml.ts';
import { aliasResolver, isMergeKey, keyName, parseYamlDocument } from './document.ts';
import { explainYamlError, TOO_DEEP, type YamlProblem } from './syntax-errors.ts';

const MAX_DEPTH = 100;
const MAX_ALIASED_NODES = 1_000_000;
const MAX_ALIASED_TEXT = 16 * 1024 * 1024;

export interface ParsedYaml {
  /** Undefined if the text could not be parsed at all. */
  value?: Json;
  problems: YamlProblem[];
  /** The paths at which an invalid value was replaced with null. */
  invalidPaths: Place['path'][];
}

/** Parses YAML text to plain JSON, with aliases and merge keys expanded. */
export function parseYaml(text: string): ParsedYaml {
  try {
    const document = parseYamlDocument(text);
    const [error] = document.errors;
    if (error) return failure(explainYamlError(error, document, text));
    const reader = new ValueReader(document, text);
    return {
      value: reader.read(document.contents),
      problems: [...reader.problems.values()],
      invalidPaths: reader.invalidPaths,
    };
  } catch (error) {
    if (error instanceof LimitExceeded) return failure(error.problem);
    // A chain of thousands of merge keys overflows the stack.
    if (error instanceof RangeError) return failure({ ...TOO_DEEP, range: [0, 0] });
    throw error;
  }
}

function failure(problem: YamlProblem): ParsedYaml {
  return { problems: [problem], invalidPaths: [] };
}

class LimitExceeded extends Error {
  constructor(readonly problem: YamlProblem) {
    super(problem.message);
  }
}

type ParsedPair = Pair<ParsedNode, ParsedNode | null>;

class ValueReader {
  /** The key is the problem's offset, because a node is read again through each alias of it. */
  readonly problems = new Map<number, YamlProblem>();
  readonly invalidPaths: Place['path'][] = [];
  readonly #text: string;
  readonly #resolve: ReturnType<typeof aliasResolver>;
  readonly #path: Place['path'] = [];
  /** The aliases being followed, outermost first. */
  readonly #aliases: Alias.Parsed[] = [];
  #aliasedNodes = 0;
  #aliasedText = 0;

  constructor(document: Document, text: string) {
    this.#text = text;
    this.#resolve = aliasResolver(document);
  }

  read(node: ParsedNode | null): Json {
    if (!node) return null;
    this.#count(node);
    if (isAlias(node)) return this.#follow(node);
    if (node.tag) return this.#invalid(tagProblem(node, this.#text));
    if (isScalar(node)) {
      const problem = node.type === 'PLAIN' && plainScalarProblem(node, this.#text);
      if (problem) return this.#invalid(problem);
      // Adding zero turns -0 into 0, as JSON would.
      return typeof node.value === 'bigint' || typeof node.value === 'number'
        ? Number(node.value) + 0
        : (node.value as Json);
    }
    if (this.#path.length >= MAX_DEPTH) throw new LimitExceeded({ ...TOO_DEEP, range: startOf(node) });
    return isMap(node) ? this.#readMap(node) : node.items.map((item, index) => this.#readAt(index, item as ParsedNode));
  }

  #readAt(key: string | number, node: ParsedNode | null): Json {
    this.#path.push(key);
    const value = this.read(node);
    this.#path.pop();
    return value;
  }

  #readMap(map: YAMLMap.Parsed): Json {
    const entries: JsonObject = {};
    let merged: Set<string> | undefined;
    for (const pair of map.items) {
      const name = keyName(pair.key);
      if (name === undefined || !isScalar(pair.key)) return this.#invalid(complexKey(map, this.#text));
      this.#count(pair.key);
      const problem = pair.key.tag ? tagProblem(pair.key, this.#text) : keyProblem(pair.key);
      if (problem) return this.#invalid(problem);
      if (isMergeKey(pair)) {
        const sources = this.#mergeSources(pair);
        if (!sources) return null;
        merged ??= new Set();
        for (const [key, value] of sources.flatMap(Object.entries)) {
          if (Object.hasOwn(entries, key)) continue;
          merged.add(key);
          writeField(entries, key, value);
        }
      } else if (Object.hasOwn(entries, name) && !merged?.delete(name)) {
        const message = `The key \`${name}\` is given twice.`;
        this.#addProblem({
          code: 'duplicate-key',
          range: startOf(pair.key, name.length),
          message,
          hint: 'Keep one of them. If this starts a new list item, put `- ` before it.',
        });
        this.invalidPaths.push([...this.#path, name]);
      } else writeField(entries, name, this.#readAt(name, pair.value));
    }
    return entries;
  }

  #mergeSources(pair: ParsedPair): JsonObject[] | null {
    const invalidCount = this.invalidPaths.length;
    // The items of a list are read at this mapping's own path, because that is where their keys end up.
    const nodes = isSeq(pair.value) ? (pair.value.items as ParsedNode[]) : [pair.value];
    const sources = nodes.flatMap((node) => this.read(node));
    if (sources.every(isObject)) return sources;
    if (this.invalidPaths.length > invalidCount) this.invalidPaths.push([...this.#path]);
    else
      this.#invalid({
        code: 'invalid-yaml',
        range: startOf(pair.key, 2),
        message: '`<<` takes a mapping, or a list of mappings.',
      });
    return null;
  }

  #follow(alias: Alias.Parsed): Json {
    const target = this.#resolve(alias) as ParsedNode | undefined;
    const range = startOf(alias, alias.source.length + 1);
    if (!target) {
      const message = `There is no anchor \`&${alias.source}\` above this alias.`;
      return this.#invalid({
        code: 'invalid-yaml',
        range,
        message,
        hint: 'If this is text that starts with `*`, put it in quotes.',
      });
    }
    if (target.range[0] <= range[0] && range[0] < target.range[1]) {
      return this.#invalid({
        code: 'invalid-yaml',
        range,
        message: `The alias \`*${alias.source}\` is inside its own anchor.`,
      });
    }
    this.#aliases.push(alias);
    const value = this.read(target);
    this.#aliases.pop();
    return value;
  }

  #count(node: ParsedNode): void {
    const outermost = this.#aliases[0];
    if (!outermost) return;
    this.#aliasedNodes++;
    if (isScalar(node)) this.#aliasedText += node.source.length;
    if (this.#aliasedNodes <= MAX_ALIASED_NODES && this.#aliasedText <= MAX_ALIASED_TEXT) return;
    const message = 'Aliases expand to more than 1 million nodes or 16 MiB of text.';
    throw new LimitExceeded({ code: 'file-limit', range: startOf(outermost, outermost.source.length + 1), message });
  }

  #addProblem(problem: YamlProblem): void {
    this.problems.set(problem.range[0], problem);
  }

  #invalid(problem: YamlProblem): null {
    this.#addProblem(problem);
    this.invalidPaths.push([...this.#path]);
    return null;
  }
}

function startOf(node: ParsedNode, length = 1): YamlProblem['range'] {
  return [node.range[0], node.range[0] + length];
}

function complexKey(map: YAMLMap.Parsed, text: string): YamlProblem {
  const found = { code: 'ambiguous-yaml' as const, range: startOf(map, 2) };
  if (!text.startsWith('{{', map.range[0])) {
    return { ...found, message: 'A key must be plain text, but one here is a mapping, a list or an alias.' };
  }
  const hint = 'An expression starts with a dollar sign: ${{ … }}.';
  return { ...found, message: 'YAML reads `{{ … }}` as a mapping whose key is a mapping, not plain text.', hint };
}
