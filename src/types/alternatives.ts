import { isObject, type JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { listedIn } from '../schema/keywords.ts';
import { resolveRef } from '../schema/pointer.ts';

/** A subschema that holds for a value. */
export interface Part<S = Schema> {
  schema: S;
  /** Whether defaults are filled in here. They are not under `anyOf` or `oneOf`. */
  fills: boolean;
}

/** Subschemas that all hold, with their `$ref`, `allOf`, `anyOf` and `oneOf` already followed. */
export type Alternative = Part<JsonObject>[];

/** A choice that would multiply the alternatives beyond this is left to the check at run time. */
const MOST_COMBINATIONS = 256;

/** The ways in which a value can meet all of `parts`. */
export function alternativesOf(root: Schema, parts: Part[]): Alternative[] {
  const expanded = new Map<JsonObject, Alternative[]>();
  const expandedFilling = new Map<JsonObject, Alternative[]>();

  function expand({ schema, fills }: Part): Alternative[] {
    if (!isObject(schema)) return schema === false ? [] : [[]];
    const known = fills ? expandedFilling : expanded;
    const earlier = known.get(schema);
    if (earlier) return earlier;
    // A schema that leads back to itself without entering the value adds nothing the second time.
    known.set(schema, [[]]);
    const factors: Alternative[][] = [[[{ schema, fills }]]];
    if (typeof schema.$ref === 'string') factors.push(expand({ schema: resolveRef(root, schema.$ref), fills }));
    for (const inner of listedIn(schema.allOf)) factors.push(expand({ schema: inner, fills }));
    for (const choice of [listedIn(schema.anyOf), listedIn(schema.oneOf)]) {
      if (choice.length === 0) continue;
      const branches = [...new Set(choice.flatMap((inner) => expand({ schema: inner, fills: false })))];
      if (branches.length <= Math.max(choice.length, MOST_COMBINATIONS) * 16) factors.push(branches);
    }
    const alternatives = factors.reduce(combine);
    known.set(schema, alternatives);
    return alternatives;
  }

  return parts.map(expand).reduce(combine, [[]]);
}

function combine(left: Alternative[], right: Alternative[]): Alternative[] {
  if (left.length > 1 && right.length > 1 && left.length * right.length > MOST_COMBINATIONS) return left;
  return left.flatMap((a) => right.map((b) => [...new Set([...a, ...b])]));
}
