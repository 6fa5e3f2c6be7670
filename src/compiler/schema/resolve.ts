// Resolves `$ref` and `$dynamicRef` in a catalog's JSON Schemas.
import { posix } from 'node:path';
import { isObject, type Json } from '../../expr/value.ts';
import { addToGroup } from '../../plan/collections.ts';
import { suggest } from '../../plan/suggest.ts';
import { quoteJson } from '../../schema/messages.ts';
import { pointerKeys } from '../../schema/pointer.ts';
import { resolveFrom } from '../../source/paths.ts';
import { checkDialect } from './dialect.ts';
import { SchemaNode, type SchemaReporter } from './node.ts';

/** The base URI of a schema without `$id`. The only relative reference that resolves to it is the empty one. */
const NO_ID = 'tenon://schema/?top';
const ABSOLUTE = /^([a-z][a-z\d+.-]*:|\/)/i;
const DATA_KEYWORDS = new Set(['const', 'enum', 'default', 'examples']);
const NAME_MAPS = /^(properties|patternProperties|dependentSchemas|dependencies|\$defs|definitions)$/;

export class UnresolvedRef extends Error {
  readonly hint: string | undefined;

  constructor(message: string, hint?: string) {
    super(message);
    this.hint = hint;
  }
}

/**
 * Finds a reference's target. It looks in the same schema by pointer, `$id` or anchor, and otherwise in the catalog's
 * files.
 */
export class RefResolver {
  readonly #files = new Map<string, SchemaNode>();
  readonly #names = new WeakMap<SchemaNode, Map<string, SchemaNode[]>>();

  /** `ref` is the node of the reference's string. */
  resolve(ref: SchemaNode, load: (path: string) => Json | undefined, report: SchemaReporter): SchemaNode | undefined {
    try {
      const [address = '', ...rest] = (ref.value as string).split('#');
      const from = ref.parent as SchemaNode;
      const resource = this.#named(from.top, join(baseOf(from), address)) ?? this.#file(from, address, load);
      checkDialect(resource, report);
      const fragment = decode(rest.join('#'));
      return fragment === '' || fragment.startsWith('/')
        ? follow(resource, fragment)
        : this.#anchor(resource, fragment);
    } catch (error) {
      if (!(error instanceof UnresolvedRef)) throw error;
      report({ at: ref.place, message: `The reference ${quoteJson(ref.value)} ${error.message}.`, hint: error.hint });
      return undefined;
    }
  }

  /** Returns the schema with this anchor in the same schema resource as `node`. */
  anchorNear(node: SchemaNode, name: string): SchemaNode | undefined {
    return this.#index(node.top).get(`${baseOf(node)}#${name}`)?.[0];
  }

  #anchor(resource: SchemaNode, name: string): SchemaNode {
    const node = this.#named(resource.top, `${baseOf(resource)}#${name}`);
    if (!node) throw new UnresolvedRef('leads nowhere: no schema has that "$anchor"', 'A pointer starts with "#/".');
    return node;
  }

  #file(from: SchemaNode, address: string, load: (path: string) => Json | undefined): SchemaNode {
    if (ABSOLUTE.test(address))
      throw new UnresolvedRef(
        'is not supported: a schema may refer only to files of the catalog, by a relative path',
        'Save that schema in the catalog, so that it is reviewed and cannot change under you.',
      );
    const file = resolveFrom(from.top.place.file, posix.join(folderOf(from), decode(address)));
    if (file === undefined) throw new UnresolvedRef('leads out of the catalog');
    // The file is loaded even if its node is cached, because loading is what records the dependency on it.
    const value = load(file);
    if (value === undefined) {
      const fromRoot = resolveFrom('', decode(address));
      const meant =
        fromRoot && load(fromRoot) !== undefined && posix.relative(posix.dirname(from.top.place.file), fromRoot);
      const hint = meant ? `A path starts from the file that holds it. Did you mean "${meant}"?` : undefined;
      throw new UnresolvedRef(`leads nowhere: there is no file ${file}`, hint);
    }
    if (value === null) throw new UnresolvedRef(`leads nowhere: ${file} is empty`);
    const node = this.#files.get(file) ?? new SchemaNode(value, { file, path: [] });
    this.#files.set(file, node);
    return node;
  }

  #named(top: SchemaNode, uri: string): SchemaNode | undefined {
    const nodes = this.#index(top).get(uri) ?? [];
    if (nodes.length > 1) throw new UnresolvedRef(`is ambiguous: ${nodes.length} schemas have that "$id" or anchor`);
    return nodes[0];
  }

  #index(top: SchemaNode): Map<string, SchemaNode[]> {
    const known = this.#names.get(top);
    if (known) return known;
    const names = new Map<string, SchemaNode[]>();
    const visit = (node: SchemaNode): void => {
      const [id, idAnchor] = node.text('$id')?.split('#') ?? [];
      const anchors = [idAnchor, node.text('$anchor'), node.text('$dynamicAnchor')].filter(Boolean);
      for (const suffix of new Set([...(id || node === top ? [''] : []), ...anchors.map((name) => `#${name}`)])) {
        const uri = baseOf(node) + suffix;
        addToGroup(names, uri, node);
      }
      for (const [key, inner] of node.children) {
        if (DATA_KEYWORDS.has(key) || typeof inner.value !== 'object') continue;
        if (NAME_MAPS.test(key)) for (const [, named] of inner.children) visit(named);
        else visit(inner);
      }
    };
    visit(top);
    this.#names.set(top, names);
    return names;
  }
}

const idOf = (node: SchemaNode): string => node.text('$id')?.split('#')[0] ?? '';

function baseOf(node: SchemaNode | undefined): string {
  return node ? join(baseOf(node.parent), idOf(node)) : NO_ID;
}

function join(base: string, address: string): string {
  if (address === '') return base;
  return URL.canParse(address, base) ? new URL(address, base).href : `${base} ${address}`;
}

/**
 * Returns the folder that relative `$id`s have moved the base to. An absolute `$id` is only a name, and does not affect
 * where files are found.
 */
function folderOf(node: SchemaNode): string {
  const id = idOf(node);
  if (!node.parent) return '.';
  return posix.join(folderOf(node.parent), ABSOLUTE.test(id) ? '.' : id.replace(/[^/]*$/, ''));
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new UnresolvedRef('has a "%" that starts no escape', 'Write a percent sign as %25.');
  }
}

function follow(resource: SchemaNode, pointer: string): SchemaNode {
  return pointerKeys(pointer).reduce((node, key) => {
    const child = node.child(key);
    if (child) return child;
    const meant = suggest(key, isObject(node.value) ? Object.keys(node.value) : []);
    throw new UnresolvedRef(`leads nowhere: there is no ${quoteJson(key)}`, meant && `Did you mean "${meant}"?`);
  }, resource);
}

/**
 * Resolves a `$dynamicRef`, which is supported only if its target is the same on every path through the schema. `first`
 * is the target that a plain `$ref` would have.
 */
export function dynamicTarget(
  ref: SchemaNode,
  first: SchemaNode,
  top: SchemaNode,
  resolver: RefResolver,
  report: SchemaReporter,
): SchemaNode | undefined {
  const name = (ref.value as string).split('#')[1];
  if (ref.parent?.text('$ref') === undefined) {
    if (name === undefined || first.text('$dynamicAnchor') !== name) return first;
    const outermost = resolver.anchorNear(top, name);
    if (outermost?.text('$dynamicAnchor') === name) return outermost;
  }
  const message =
    'This "$dynamicRef" is not supported: it needs its "$dynamicAnchor" in the outermost schema, and no "$ref" beside it.';
  report({ at: ref.place, message, hint: 'Use "$ref".' });
  return undefined;
}
