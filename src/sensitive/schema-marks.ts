// Turns the `x-sensitive` marks in a JSON Schema into taints. `true` marks data as sensitive, and `false` declassifies
// it.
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

/**
 * An origin that makes a whole value sensitive, because `schema` has `x-sensitive: true`. All marks share one id, since
 * a second mark on a value adds nothing.
 */
export class SensitiveMark implements TaintOrigin {
  readonly id = 'mark';
  readonly schema: JsonObject;

  constructor(schema: JsonObject) {
    this.schema = schema;
  }

  at(): TaintOrigin[] {
    return [this];
  }

  collapse(): TaintOrigin {
    return this;
  }
}

let nextSchemaId = 0;

/**
 * An origin for a value whose schema marks some of its parts. The schema is expanded only as deep as the value is read,
 * so a recursive schema loses no precision.
 */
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

  collapse(except: ReadonlySet<PartKey>): TaintOrigin | undefined {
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

/** Returns the first mark at or below `schema`, if there is any. */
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
  // `x-sensitive: false` next to a `$ref` overrides a mark at the top of the referenced schema.
  const marked = schema[SENSITIVE_KEYWORD] === false ? undefined : all.find(isMarked);
  if (marked) return new SensitiveMark(marked);
  const [markInContent] = all.flatMap((subschema) =>
    schemasIn(subschema.contentSchema).flatMap((inner) => firstMark(root, inner) ?? []),
  );
  return markInContent ?? new MarkedParts(root, all.flatMap(childSchemasOf));
}

/** Returns the taint that `x-sensitive: true` gives a value of `schema`, which is `root` or a part of it. */
export function marksOf(root: Schema | undefined, schema: Schema | undefined = root): Taint {
  const origin = root !== undefined && isObject(schema) && originOf(root, schema);
  return origin ? makeTaint([{ origin, provenance: undefined }]) : CLEAN;
}

/** Finds a source that makes the whole value sensitive whatever the caller passes. */
export function findMark({ sources }: Taint): (TaintSource & { origin: SensitiveMark }) | undefined {
  return sources.find(
    (source): source is TaintSource & { origin: SensitiveMark } => source.origin instanceof SensitiveMark,
  );
}

/** Schemas that refer to each other can be expanded without end. Data past this limit stays sensitive. */
const MAX_VISITS = 10_000;

/** Adds a schema's marks to the taint of a value that has passed the schema. Nothing is declassified. */
export function withSchemaMarks(taint: Taint, schema: Schema | undefined): Taint {
  return joinTaints(taint, declassify(marksOf(schema), schema));
}

/** Applies an `output` schema to a taint. It adds the marks, and `x-sensitive: false` declassifies. */
export function withOutputMarks(taint: Taint, schema: Schema | undefined): Taint {
  return declassify(joinTaints(taint, marksOf(schema)), schema);
}

const falseMarkCache = new WeakMap<JsonObject, boolean>();

function hasFalseMark(root: Schema, schema: JsonObject): boolean {
  const has =
    falseMarkCache.get(schema) ??
    withDescendants(root, schema).some((subschema) => subschema[SENSITIVE_KEYWORD] === false);
  falseMarkCache.set(schema, has);
  return has;
}

const nonNullTypesOf = ({ type }: JsonObject): Json[] =>
  [type ?? 'any'].flat().filter((subschema) => subschema !== 'null');
const allowsOnly = (schema: JsonObject, type: string): boolean =>
  nonNullTypesOf(schema).every((subschema) => subschema === type);

/** Removes the taint from the parts of a value where the schema is certain to say `x-sensitive: false`. */
function declassify(whole: Taint, root: Schema = true): Taint {
  const inProgress = new Set<JsonObject>();
  let visits = 0;

  /** `isMarkedAbove` means that an enclosing schema marks this same value, which overrides `false` here. */
  function declassifyAt(before: Taint, schema: Json | undefined, isMarkedAbove = false): Taint {
    if (before === CLEAN || !isObject(schema) || !hasFalseMark(root, schema)) return before;
    const taint = schema[SENSITIVE_KEYWORD] === false && !isMarkedAbove ? marksOf(root, schema) : before;
    if (inProgress.has(schema) || ++visits > MAX_VISITS) return taint;
    inProgress.add(schema);
    const isMarkedHere = isMarkedAbove || schema[SENSITIVE_KEYWORD] === true;
    let after = conjunctsOf(root, schema).reduce(
      (inner, conjunct) => declassifyAt(inner, conjunct, isMarkedHere),
      taint,
    );
    for (const branches of [schema.anyOf, schema.oneOf].filter(Array.isArray)) {
      const possible = branches.filter((branch) => !isObject(branch) || nonNullTypesOf(branch).length > 0);
      after = joinTaints(...possible.map((branch) => declassifyAt(after, branch, isMarkedHere)));
    }
    after = declassifyItems(declassifyFields(after, schema), schema);
    inProgress.delete(schema);
    return after;
  }

  function declassifyFields(taint: Taint, schema: JsonObject): Taint {
    const parts = new Map<PartKey, Taint>();
    for (const [name, inner] of entriesOf(schema.properties))
      parts.set(name, declassifyAt(taintAtKey(taint, name), inner));
    const others = schema.patternProperties ? undefined : schema.additionalProperties;
    if (isObject(others)) parts.set(ANY_FIELD, declassifyAt(taintAtKey(taint, ANY_FIELD), others));
    if (others === false && allowsOnly(schema, 'object')) return makeTaint([], parts);
    return withParts(taint, parts);
  }

  function declassifyItems(taint: Taint, schema: JsonObject): Taint {
    const { prefixItems, items } = schema;
    if (!prefixItems && !items) return taint;
    const parts = new Map<PartKey, Taint>([
      [ANY_ITEM, items === false ? CLEAN : declassifyAt(taintAtKey(taint, ANY_ITEM), items)],
    ]);
    for (const [at, inner] of Array.isArray(prefixItems) ? prefixItems.entries() : [])
      parts.set(at, declassifyAt(taintAtKey(taint, at), inner));
    return allowsOnly(schema, 'array') ? makeTaint([], parts) : withParts(taint, parts);
  }

  return declassifyAt(whole, root);
}

const OTHER_FIELD_KEYWORDS = ['additionalProperties', 'unevaluatedProperties', 'patternProperties', 'propertyNames'];

/** Whether a field that the schema does not name can make a value fail the schema. */
const constrainsOtherFields = (schema: JsonObject): boolean =>
  OTHER_FIELD_KEYWORDS.some((key) => (schema[key] ?? true) !== true);

const constrainsOtherFieldsCache = new WeakMap<JsonObject, boolean>();

/**
 * Returns the taint of the error message for a value that does not match a schema. Such a message never quotes a value,
 * but it may quote a field name that comes from the value.
 */
export function taintOfSchemaError(value: Taint, root: Schema | undefined): Taint {
  if (!isObject(root)) return CLEAN;
  if (!constrainsOtherFieldsCache.has(root))
    constrainsOtherFieldsCache.set(root, withDescendants(root, root).some(constrainsOtherFields));
  const visited = new Set<JsonObject>();
  const namesIn = (taint: Taint, schema: JsonObject): Taint => {
    if (taint === CLEAN) return CLEAN;
    // Schemas that refer to each other can be expanded without end.
    if (visited.has(schema)) return computedFrom(taint);
    visited.add(schema);
    const inPlace = withInPlaceSchemas(root, schema);
    const inner = inPlace.flatMap(childSchemasOf);
    return joinTaints(
      inPlace.some(constrainsOtherFields) ? computedFrom(taintAtKey(taint, STRUCTURE)) : CLEAN,
      ...inner.map((child) => namesIn(taintAtKey(taint, child.key), child.schema)),
    );
  };
  return constrainsOtherFieldsCache.get(root) ? namesIn(withSchemaMarks(value, root), root) : CLEAN;
}
