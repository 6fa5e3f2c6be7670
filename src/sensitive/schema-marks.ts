import { isObject, type JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { isCoveredBy, type PartKey } from './keys.ts';
import {
  appliesAt,
  type ChildSchema,
  childSchemasOf,
  SENSITIVE_KEYWORD,
  schemasIn,
  withDescendants,
  withInPlaceSchemas,
} from './subschemas.ts';
import { CLEAN, makeTaint, type Taint, type TaintOrigin, type TaintSource } from './taint.ts';

/** All of a value is sensitive, since this schema says so. Marks have one id: a second one adds nothing. */
export class SensitiveMark implements TaintOrigin {
  readonly id = 'mark';
  readonly schema: JsonObject;

  constructor(schema: JsonObject) {
    this.schema = schema;
  }

  at(): TaintOrigin[] {
    return [this];
  }

  whole(): TaintOrigin {
    return this;
  }
}

let nextSchemaId = 0;

/** A value with marked parts. It is opened only as far as it is read, so a recursive schema loses no precision. */
class MarkedParts implements TaintOrigin {
  readonly id = `schema ${nextSchemaId++}`;
  readonly #root: Schema;
  readonly #children: ChildSchema[];
  readonly #first: SensitiveMark | undefined;

  constructor(root: Schema, children: ChildSchema[]) {
    this.#root = root;
    this.#children = children.filter(({ schema }) => firstMark(root, schema));
    this.#first = this.#markAmong(this.#children);
  }

  at(key: PartKey): TaintOrigin[] {
    return this.#children.flatMap((child) => (appliesAt(child, key) && originOf(this.#root, child.schema)) || []);
  }

  whole(except: ReadonlySet<PartKey>): TaintOrigin | undefined {
    return except.size === 0
      ? this.#first
      : this.#markAmong(this.#children.filter(({ key }) => !isCoveredBy(key, except)));
  }

  #markAmong([child]: ChildSchema[]): SensitiveMark | undefined {
    return child && firstMark(this.#root, child.schema);
  }
}

const firstMarks = new WeakMap<JsonObject, SensitiveMark | undefined>();
const origins = new WeakMap<JsonObject, TaintOrigin | undefined>();
const isMarked = (schema: JsonObject): boolean => schema[SENSITIVE_KEYWORD] === true;

function firstMark(root: Schema, schema: JsonObject): SensitiveMark | undefined {
  if (!firstMarks.has(schema)) {
    const marked = withDescendants(root, schema).find(isMarked);
    firstMarks.set(schema, marked && new SensitiveMark(marked));
  }
  return firstMarks.get(schema);
}

function originOf(root: Schema, schema: JsonObject): TaintOrigin | undefined {
  if (!origins.has(schema)) origins.set(schema, firstMark(root, schema) && findOrigin(root, schema));
  return origins.get(schema);
}

function findOrigin(root: Schema, schema: JsonObject): TaintOrigin {
  const all = withInPlaceSchemas(root, schema);
  // `false` beside a `$ref` overrules the mark at the top of what it refers to.
  const marked = schema[SENSITIVE_KEYWORD] === false ? undefined : all.find(isMarked);
  if (marked) return new SensitiveMark(marked);
  const [inText] = all.flatMap((one) => schemasIn(one.contentSchema).flatMap((inner) => firstMark(root, inner) ?? []));
  return inText ?? new MarkedParts(root, all.flatMap(childSchemasOf));
}

/** What `x-sensitive: true` marks in a value of this part of a schema. */
export function marksOf(root: Schema | undefined, schema: Schema | undefined = root): Taint {
  const origin = root !== undefined && isObject(schema) && originOf(root, schema);
  return origin ? makeTaint([{ origin, trail: undefined }]) : CLEAN;
}

/** The source that makes all of the value sensitive, whoever the caller is. */
export function findMark({ sources }: Taint): (TaintSource & { origin: SensitiveMark }) | undefined {
  return sources.find(
    (source): source is TaintSource & { origin: SensitiveMark } => source.origin instanceof SensitiveMark,
  );
}
