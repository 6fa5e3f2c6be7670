// Wraps the `yaml` library, so that all YAML is parsed with the same options and limits.
import {
  type Alias,
  Composer,
  type CST,
  type Document,
  isAlias,
  isScalar,
  Lexer,
  type Node,
  type Pair,
  Parser,
  visit,
  YAMLParseError,
} from 'yaml';

/**
 * This is far above Tenon's own limit on nesting. Without it, the library would use gigabytes for a file of nothing but
 * `[`.
 */
const MAX_OPEN_COLLECTIONS = 500;

/** Tenon handles merge keys, duplicate keys and aliases itself, because the library takes quadratic time for them. */
const OPTIONS = {
  schema: 'core',
  merge: false,
  uniqueKeys: false,
  intAsBigInt: true,
  resolveKnownTags: false,
} as const;

/** Works like the library's `parseDocument`, but gives up on a file that is nested far too deeply. */
export function parseYamlDocument(text: string): Document.Parsed {
  let isTooDeep = false;
  function* tokens(): Generator<CST.Token> {
    const parser = new Parser();
    for (const lexeme of new Lexer().lex(text)) {
      yield* parser.next(lexeme);
      isTooDeep = parser.stack.length > MAX_OPEN_COLLECTIONS;
      if (isTooDeep) return;
    }
    yield* parser.end();
  }
  const [first, second] = new Composer(OPTIONS).compose(tokens(), true, text.length);
  const document = first as Document.Parsed;
  if (second) document.errors.push(new YAMLParseError([second.range[0], second.range[1]], 'MULTIPLE_DOCS', ''));
  if (isTooDeep) document.errors.push(new YAMLParseError([0, 0], 'RESOURCE_EXHAUSTION', ''));
  return document;
}

/** Returns a function that finds an alias's target, which is the last node before it with that anchor. */
export function aliasResolver(document: Document): (alias: Alias) => Node | undefined {
  let targets: Map<Alias, Node | undefined> | undefined;
  return (alias) => {
    if (!targets) {
      const found = new Map<Alias, Node | undefined>();
      const anchors = new Map<string, Node>();
      visit(document, {
        Node(_key, node) {
          if (isAlias(node)) found.set(node, anchors.get(node.source));
          else if (node.anchor) anchors.set(node.anchor, node);
        },
      });
      targets = found;
    }
    return targets.get(alias);
  };
}

/** Returns a key as it is written, so that `404`, `1.10` and `null` stay exactly those strings. */
export function keyName(key: unknown): string | undefined {
  return isScalar(key) ? key.source : undefined;
}

export function isMergeKey({ key }: Pair): boolean {
  return isScalar(key) && key.type === 'PLAIN' && key.source === '<<';
}
