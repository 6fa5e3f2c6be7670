// Remembers where in the source each object of the plan came from, and which objects are placeholders for invalid
// input.
import type { Place } from './diagnostics/diagnostic.ts';

type Table = Pick<Map<object, Place>, 'get'> & { set(node: object, place: Place): void };
type SubschemaPlaces = ReadonlyMap<object, { place: Place }>;

/** The tables that lowering fills for `Origins`. Compilations that share lowered definitions must share these too. */
export class OriginTables {
  readonly nodes: Table;
  readonly sensitiveMarks: Table;
  readonly subschemas: WeakMap<object, SubschemaPlaces> | undefined;
  readonly broken = new WeakSet<object>();
  readonly withSensitiveMarks = new WeakSet<object>();

  /**
   * Long-lived tables are slower. They are weak, so that old definitions can be freed, and they also locate subschemas
   * for the editor.
   */
  constructor({ isLongLived } = { isLongLived: false }) {
    this.nodes = isLongLived ? new WeakMap() : new Map();
    this.sensitiveMarks = isLongLived ? new WeakMap() : new Map();
    this.subschemas = isLongLived ? new WeakMap() : undefined;
  }
}

/**
 * Maps each object of the plan to the place where it was written. The plan itself holds no places, so that moving a
 * file or a comment does not change the release. Every definition, step, action, target, modifier, expression node and
 * object entry has a place. It is the top of the file for a definition, the mapping for a step, the value of the kind's
 * key for an action, the name for a target, and the key for an entry.
 */
export class Origins {
  /** Counts the calls of `setSensitiveMark`. */
  sensitiveMarkCount = 0;
  readonly #tables: OriginTables;
  readonly #rejected = new Set<object>();

  constructor(tables = new OriginTables()) {
    this.#tables = tables;
  }

  set<T extends object>(node: T, place: Place): T {
    this.#tables.nodes.set(node, place);
    return node;
  }

  of(node: object): Place {
    const place = this.#tables.nodes.get(node);
    if (!place) throw new Error(`No origin for ${JSON.stringify(node).slice(0, 200)}`);
    return place;
  }

  setSubschemas(root: object, subschemas: SubschemaPlaces): void {
    this.#tables.subschemas?.set(root, subschemas);
  }

  /**
   * Returns where a subschema is written, which may be in another file. Only a compilation with an `IncrementalCache`
   * knows this.
   */
  ofSubschema(root: object, subschema: object): Place | undefined {
    return this.#tables.subschemas?.get(root)?.get(subschema)?.place;
  }

  /** Records where a schema that says `x-sensitive: true` is written. */
  setSensitiveMark(schema: object, place: Place): void {
    this.#tables.sensitiveMarks.set(schema, place);
    this.sensitiveMarkCount++;
  }

  setHasSensitiveMarks(definition: object): void {
    this.#tables.withSensitiveMarks.add(definition);
  }

  hasSensitiveMarks(definition: object): boolean {
    return this.#tables.withSensitiveMarks.has(definition);
  }

  ofSensitiveMark(schema: object): Place {
    return this.#tables.sensitiveMarks.get(schema) ?? this.of(schema);
  }

  /** Marks a definition, action, expression or schema as a placeholder for one whose error is already reported. */
  markBroken<T extends object>(node: T): T {
    this.#tables.broken.add(node);
    return node;
  }

  /**
   * Marks a node as broken after lowering. The mark lasts only for this compilation, because the next one may reuse the
   * node and accept it.
   */
  markRejected<T extends object>(node: T): T {
    this.#rejected.add(node);
    return node;
  }

  /** Tells whether a node's error is already reported. Checks skip such a node, to avoid follow-on errors. */
  isBroken(node: unknown): boolean {
    return this.isPlaceholder(node) || this.#rejected.has(node as object);
  }

  isPlaceholder(node: unknown): boolean {
    return this.#tables.broken.has(node as object);
  }

  /** Returns a value with the place and state of each object in it, as JSON. Equal results give equal diagnostics. */
  describe(value: unknown): unknown {
    if (typeof value !== 'object' || value === null) return value ?? null;
    const members = Object.entries(value).map(([key, member]) => [key, this.describe(member)]);
    return [Array.isArray(value), this.#tables.nodes.get(value), this.isPlaceholder(value), members];
  }
}
