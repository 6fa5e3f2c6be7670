import { isObject, type Json, type JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { ANY_FIELD, ANY_ITEM, type PartKey } from './keys.ts';
import { marksOf } from './schema-marks.ts';
import { conjunctsOf, entriesOf, SENSITIVE_KEYWORD, withDescendants } from './subschemas.ts';
import { CLEAN, joinTaints, makeTaint, type Taint, taintAtKey, withParts } from './taint.ts';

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
