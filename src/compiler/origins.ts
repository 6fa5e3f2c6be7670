import type { Place } from './diagnostics/diagnostic.ts';

type Table = Pick<Map<object, Place>, 'get'> & { set(node: object, place: Place): void };
type Parts = ReadonlyMap<object, { place: Place }>;

/** All that lowering notes of a definition. Compilations that share definitions share this too. */
export class OriginTables {
  readonly nodes: Table;
  readonly marks: Table;
  readonly parts: WeakMap<object, Parts> | undefined;
  readonly broken = new WeakSet<object>();
  readonly withSensitiveMarks = new WeakSet<object>();

  /** Lasting ones are slower: they let go of what no version of the catalog has any more, and keep more detail. */
  constructor({ isLongLived } = { isLongLived: false }) {
    this.nodes = isLongLived ? new WeakMap() : new Map();
    this.marks = isLongLived ? new WeakMap() : new Map();
    this.parts = isLongLived ? new WeakMap() : undefined;
  }
}

/**
 * Where each object of the plan was written. The plan itself holds no places, so that moving a file or a comment
 * changes no release. Every definition, step, action, target, modifier, expression node and object entry has one:
 * a definition's is its file's top, a step's its mapping, an action's the value of its kind key, a target's its
 * name and an entry's its key.
 */
export class Origins {
  /** Counts the calls of `setSensitiveMark`. */
  sensitiveMarkCount = 0;
  readonly #places: OriginTables;
  readonly #refused = new Set<object>();

  constructor(places = new OriginTables()) {
    this.#places = places;
  }

  set<T extends object>(node: T, place: Place): T {
    this.#places.nodes.set(node, place);
    return node;
  }

  of(node: object): Place {
    const place = this.#places.nodes.get(node);
    if (!place) throw new Error(`No origin for ${JSON.stringify(node).slice(0, 200)}`);
    return place;
  }

  setSubschemas(root: object, parts: Parts): void {
    this.#places.parts?.set(root, parts);
  }

  /** Where a part of a schema is written, in whichever file. Only a compilation with a `Memory` knows. */
  ofSubschema(root: object, part: object): Place | undefined {
    return this.#places.parts?.get(root)?.get(part)?.place;
  }

  /** Where a schema that says `x-sensitive: true` is written. */
  setSensitiveMark(schema: object, place: Place): void {
    this.#places.marks.set(schema, place);
    this.sensitiveMarkCount++;
  }

  setHasSensitiveMarks(definition: object): void {
    this.#places.withSensitiveMarks.add(definition);
  }

  hasSensitiveMarks(definition: object): boolean {
    return this.#places.withSensitiveMarks.has(definition);
  }

  ofSensitiveMark(schema: object): Place {
    return this.#places.marks.get(schema) ?? this.of(schema);
  }

  /** Marks a definition, action, expression or schema as a stand-in for one whose mistake is already reported. */
  markBroken<T extends object>(node: T): T {
    this.#places.broken.add(node);
    return node;
  }

  /** The same after lowering. It holds for this compilation alone, since the next may judge the node otherwise. */
  markRejected<T extends object>(node: T): T {
    this.#refused.add(node);
    return node;
  }

  isBroken(node: unknown): boolean {
    return this.isPlaceholder(node) || this.#refused.has(node as object);
  }

  isPlaceholder(node: unknown): boolean {
    return this.#places.broken.has(node as object);
  }

  /** Returns a value with the place and state of each object in it, as JSON. Equal results give equal diagnostics. */
  describe(value: unknown): unknown {
    if (typeof value !== 'object' || value === null) return value ?? null;
    const members = Object.entries(value).map(([key, member]) => [key, this.describe(member)]);
    return [Array.isArray(value), this.#places.nodes.get(value), this.isPlaceholder(value), members];
  }
}
