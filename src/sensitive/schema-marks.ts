import { isObject, type Json, type JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import {
  appliesAt,
  type ChildSchema,
  childSchemasOf,
  conjunctsOf,
  entriesOf,
  SENSITIVE_KEYWORD,
  schemasIn,
  withDescendants,
  withInPlaceSchemas,
} from './subschemas.ts';
import {
  ANY_FIELD,
  ANY_ITEM,
  CLEAN,
  computedFrom,
  isCoveredBy,
  joinTaints,
  makeTaint,
  type PartKey,
  STRUCTURE,
  type Taint,
  type TaintOrigin,
  type TaintSource,
  taintAtKey,
  withParts,
} from './taint.ts';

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

/** Schemas that refer to one another can be unfolded without end. What lies past this stays sensitive. */
const MAX_VISITS = 10_000;

/** A value that has passed a schema: the schema's marks are added, and nothing that came in is lifted. */
export function withSchemaMarks(taint: Taint, schema: Schema | undefined): Taint {
  return joinTaints(taint, declassify(marksOf(schema), schema));
}

/** A value that has passed an `output` schema, where `x-sensitive: false` has the last word. */
export function withOutputMarks(taint: Taint, schema: Schema | undefined): Taint {
  return declassify(joinTaints(taint, marksOf(schema)), schema);
}

const falseMarkCache = new WeakMap<JsonObject, boolean>();

function hasFalseMark(root: Schema, schema: JsonObject): boolean {
  const has =
    falseMarkCache.get(schema) ?? withDescendants(root, schema).some((one) => one[SENSITIVE_KEYWORD] === false);
  falseMarkCache.set(schema, has);
  return has;
}

const nonNullTypesOf = ({ type }: JsonObject): Json[] => [type ?? 'any'].flat().filter((one) => one !== 'null');
const allowsOnly = (schema: JsonObject, type: string): boolean => nonNullTypesOf(schema).every((one) => one === type);

/** Takes the marks off where the schema is sure to say `x-sensitive: false`. */
function declassify(whole: Taint, root: Schema = true): Taint {
  const open = new Set<JsonObject>();
  let visits = 0;

  /** `isPinned`: a schema that holds this one marks the same value. */
  function lift(before: Taint, schema: Json | undefined, isPinned = false): Taint {
    if (before === CLEAN || !isObject(schema) || !hasFalseMark(root, schema)) return before;
    const taint = schema[SENSITIVE_KEYWORD] === false && !isPinned ? marksOf(root, schema) : before;
    if (open.has(schema) || ++visits > MAX_VISITS) return taint;
    open.add(schema);
    const pins = isPinned || schema[SENSITIVE_KEYWORD] === true;
    let after = conjunctsOf(root, schema).reduce((inner, conjunct) => lift(inner, conjunct, pins), taint);
    for (const branches of [schema.anyOf, schema.oneOf].filter(Array.isArray)) {
      const possible = branches.filter((branch) => !isObject(branch) || nonNullTypesOf(branch).length > 0);
      after = joinTaints(...possible.map((branch) => lift(after, branch, pins)));
    }
    after = liftItems(liftFields(after, schema), schema);
    open.delete(schema);
    return after;
  }

  function liftFields(taint: Taint, schema: JsonObject): Taint {
    const parts = new Map<PartKey, Taint>();
    for (const [name, inner] of entriesOf(schema.properties)) parts.set(name, lift(taintAtKey(taint, name), inner));
    const others = schema.patternProperties ? undefined : schema.additionalProperties;
    if (isObject(others)) parts.set(ANY_FIELD, lift(taintAtKey(taint, ANY_FIELD), others));
    if (others === false && allowsOnly(schema, 'object')) return makeTaint([], parts);
    return withParts(taint, parts);
  }

  function liftItems(taint: Taint, schema: JsonObject): Taint {
    const { prefixItems, items } = schema;
    if (!prefixItems && !items) return taint;
    const parts = new Map<PartKey, Taint>([
      [ANY_ITEM, items === false ? CLEAN : lift(taintAtKey(taint, ANY_ITEM), items)],
    ]);
    for (const [at, inner] of Array.isArray(prefixItems) ? prefixItems.entries() : [])
      parts.set(at, lift(taintAtKey(taint, at), inner));
    return allowsOnly(schema, 'array') ? makeTaint([], parts) : withParts(taint, parts);
  }

  return lift(whole, root);
}

const OTHER_FIELD_KEYWORDS = ['additionalProperties', 'unevaluatedProperties', 'patternProperties', 'propertyNames'];

/** Whether a field can fail this schema without being named in it. */
const constrainsOtherFields = (schema: JsonObject): boolean =>
  OTHER_FIELD_KEYWORDS.some((key) => (schema[key] ?? true) !== true);

const constrainsOtherFieldsCache = new WeakMap<JsonObject, boolean>();

/** The message that a value does not fit a schema. It quotes no value, but may name a field that only the value has. */
export function taintOfSchemaError(value: Taint, root: Schema | undefined): Taint {
  if (!isObject(root)) return CLEAN;
  if (!constrainsOtherFieldsCache.has(root))
    constrainsOtherFieldsCache.set(root, withDescendants(root, root).some(constrainsOtherFields));
  const visited = new Set<JsonObject>();
  const namesIn = (taint: Taint, schema: JsonObject): Taint => {
    if (taint === CLEAN) return CLEAN;
    // Schemas that refer to one another can be unfolded without end.
    if (visited.has(schema)) return computedFrom(taint);
    visited.add(schema);
    const companions = withInPlaceSchemas(root, schema);
    const inner = companions.flatMap(childSchemasOf);
    return joinTaints(
      companions.some(constrainsOtherFields) ? computedFrom(taintAtKey(taint, STRUCTURE)) : CLEAN,
      ...inner.map((child) => namesIn(taintAtKey(taint, child.key), child.schema)),
    );
  };
  return constrainsOtherFieldsCache.get(root) ? namesIn(withSchemaMarks(value, root), root) : CLEAN;
}
