import { isObject, type JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { isAmong, type Key } from './keys.ts';
import { appliesAt, type Child, childrenOf, MARK, schemasIn, withCompanions, withDescendants } from './subschemas.ts';
import { CLEAN, type Origin, type Source, type Taint, taintOf } from './taint.ts';

/** All of a value is sensitive, since this schema says so. Marks have one id: a second one adds nothing. */
export class Mark implements Origin {
  readonly id = 'mark';
  readonly schema: JsonObject;

  constructor(schema: JsonObject) {
    this.schema = schema;
  }

  at(): Origin[] {
    return [this];
  }

  whole(): Origin {
    return this;
  }
}

let shapes = 0;

/** A value with marked parts. It is opened only as far as it is read, so a recursive schema loses no precision. */
class MarkedInside implements Origin {
  readonly id = `schema ${shapes++}`;
  readonly #root: Schema;
  readonly #children: Child[];
  readonly #first: Mark | undefined;

  constructor(root: Schema, children: Child[]) {
    this.#root = root;
    this.#children = children.filter(({ schema }) => firstMark(root, schema));
    this.#first = this.#markAmong(this.#children);
  }

  at(key: Key): Origin[] {
    return this.#children.flatMap((child) => (appliesAt(child, key) && originOf(this.#root, child.schema)) || []);
  }

  whole(except: ReadonlySet<Key>): Origin | undefined {
    return except.size === 0 ? this.#first : this.#markAmong(this.#children.filter(({ key }) => !isAmong(key, except)));
  }

  #markAmong([child]: Child[]): Mark | undefined {
    return child && firstMark(this.#root, child.schema);
  }
}

const firstMarks = new WeakMap<JsonObject, Mark | undefined>();
const origins = new WeakMap<JsonObject, Origin | undefined>();
const isMarked = (schema: JsonObject): boolean => schema[MARK] === true;

function firstMark(root: Schema, schema: JsonObject): Mark | undefined {
  if (!firstMarks.has(schema)) {
    const marked = withDescendants(root, schema).find(isMarked);
    firstMarks.set(schema, marked && new Mark(marked));
  }
  return firstMarks.get(schema);
}

function originOf(root: Schema, schema: JsonObject): Origin | undefined {
  if (!origins.has(schema)) origins.set(schema, firstMark(root, schema) && findOrigin(root, schema));
  return origins.get(schema);
}

function findOrigin(root: Schema, schema: JsonObject): Origin {
  const all = withCompanions(root, schema);
  // `false` beside a `$ref` overrules the mark at the top of what it refers to.
  const marked = schema[MARK] === false ? undefined : all.find(isMarked);
  if (marked) return new Mark(marked);
  const [inText] = all.flatMap((one) => schemasIn(one.contentSchema).flatMap((inner) => firstMark(root, inner) ?? []));
  return inText ?? new MarkedInside(root, all.flatMap(childrenOf));
}

/** What `x-sensitive: true` marks in a value of this part of a schema. */
export function marksOf(root: Schema | undefined, schema: Schema | undefined = root): Taint {
  const origin = root !== undefined && isObject(schema) && originOf(root, schema);
  return origin ? taintOf([{ origin, trail: undefined }]) : CLEAN;
}

/** The source that makes all of the value sensitive, whoever the caller is. */
export function markIn({ sources }: Taint): (Source & { origin: Mark }) | undefined {
  return sources.find((source): source is Source & { origin: Mark } => source.origin instanceof Mark);
}
