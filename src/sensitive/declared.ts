import { isObject, type Json, type JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { FIELD, ITEM, type Key } from './keys.ts';
import { marksOf } from './marks.ts';
import { conjunctsOf, MARK, namedIn, withDescendants } from './subschemas.ts';
import { CLEAN, join, partOf, type Taint, taintOf, withParts } from './taint.ts';

/** Schemas that refer to one another can be unfolded without end. What lies past this stays sensitive. */
const MOST_VISITS = 10_000;

/** A value that has passed a schema: the schema's marks are added, and nothing that came in is lifted. */
export function marked(taint: Taint, schema: Schema | undefined): Taint {
  return join(taint, lifted(marksOf(schema), schema));
}

/** A value that has passed an `output` schema, where `x-sensitive: false` has the last word. */
export function declared(taint: Taint, schema: Schema | undefined): Taint {
  return lifted(join(taint, marksOf(schema)), schema);
}

const lifting = new WeakMap<JsonObject, boolean>();

function hasLifts(root: Schema, schema: JsonObject): boolean {
  const has = lifting.get(schema) ?? withDescendants(root, schema).some((one) => one[MARK] === false);
  lifting.set(schema, has);
  return has;
}

const typesOf = ({ type }: JsonObject): Json[] => [type ?? 'any'].flat().filter((one) => one !== 'null');
const isOnly = (schema: JsonObject, type: string): boolean => typesOf(schema).every((one) => one === type);

/** Takes the marks off where the schema is sure to say `x-sensitive: false`. */
function lifted(whole: Taint, root: Schema = true): Taint {
  const open = new Set<JsonObject>();
  let visits = 0;

  /** `isPinned`: a schema that holds this one marks the same value. */
  function lift(before: Taint, schema: Json | undefined, isPinned = false): Taint {
    if (before === CLEAN || !isObject(schema) || !hasLifts(root, schema)) return before;
    const taint = schema[MARK] === false && !isPinned ? marksOf(root, schema) : before;
    if (open.has(schema) || ++visits > MOST_VISITS) return taint;
    open.add(schema);
    const pins = isPinned || schema[MARK] === true;
    let after = conjunctsOf(root, schema).reduce((inner, conjunct) => lift(inner, conjunct, pins), taint);
    for (const branches of [schema.anyOf, schema.oneOf].filter(Array.isArray)) {
      const possible = branches.filter((branch) => !isObject(branch) || typesOf(branch).length > 0);
      after = join(...possible.map((branch) => lift(after, branch, pins)));
    }
    after = liftItems(liftFields(after, schema), schema);
    open.delete(schema);
    return after;
  }

  function liftFields(taint: Taint, schema: JsonObject): Taint {
    const parts = new Map<Key, Taint>();
    for (const [name, inner] of namedIn(schema.properties)) parts.set(name, lift(partOf(taint, name), inner));
    const others = schema.patternProperties ? undefined : schema.additionalProperties;
    if (isObject(others)) parts.set(FIELD, lift(partOf(taint, FIELD), others));
    if (others === false && isOnly(schema, 'object')) return taintOf([], parts);
    return withParts(taint, parts);
  }

  function liftItems(taint: Taint, schema: JsonObject): Taint {
    const { prefixItems, items } = schema;
    if (!prefixItems && !items) return taint;
    const parts = new Map<Key, Taint>([[ITEM, items === false ? CLEAN : lift(partOf(taint, ITEM), items)]]);
    for (const [at, inner] of Array.isArray(prefixItems) ? prefixItems.entries() : [])
      parts.set(at, lift(partOf(taint, at), inner));
    return isOnly(schema, 'array') ? taintOf([], parts) : withParts(taint, parts);
  }

  return lift(whole, root);
}
