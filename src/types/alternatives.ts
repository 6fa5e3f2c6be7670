// Expands a JSON Schema's `$ref`, `allOf`, `anyOf` and `oneOf` into a flat list of alternatives, which become the
// members of a union type.
import { isObject, type JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { listedSchemas } from '../schema/keywords.ts';
import { resolveRef } from '../schema/pointer.ts';

/** A subschema that applies to a value. */
export interface AppliedSchema<S = Schema> {
  schema: S;
  /** Whether validation fills in this subschema's defaults. It does not under `anyOf` or `oneOf`. */
  fillsDefaults: boolean;
}

/** Subschemas that all apply to one value, with their `$ref`, `allOf`, `anyOf` and `oneOf` expanded. */
export type SchemaAlternative = AppliedSchema<JsonObject>[];

/** An `anyOf` or `oneOf` that would make more alternatives than this is checked only at run time. */
const MAX_COMBINATIONS = 256;

/** Returns the ways in which a value can match all of `parts`. */
export function alternativesOf(root: Schema, parts: AppliedSchema[]): SchemaAlternative[] {
  const expanded = new Map<JsonObject, SchemaAlternative[]>();
  const expandedFilling = new Map<JsonObject, SchemaAlternative[]>();

  function expand({ schema, fillsDefaults }: AppliedSchema): SchemaAlternative[] {
    if (!isObject(schema)) return schema === false ? [] : [[]];
    const cache = fillsDefaults ? expandedFilling : expanded;
    const cached = cache.get(schema);
    if (cached) return cached;
    // A schema that refers back to itself for the same value adds nothing the second time.
    cache.set(schema, [[]]);
    const factors: SchemaAlternative[][] = [[[{ schema, fillsDefaults }]]];
    if (typeof schema.$ref === 'string') factors.push(expand({ schema: resolveRef(root, schema.$ref), fillsDefaults }));
    for (const inner of listedSchemas(schema.allOf)) factors.push(expand({ schema: inner, fillsDefaults }));
    for (const choice of [listedSchemas(schema.anyOf), listedSchemas(schema.oneOf)]) {
      if (choice.length === 0) continue;
      const branches = [...new Set(choice.flatMap((inner) => expand({ schema: inner, fillsDefaults: false })))];
      if (branches.length <= Math.max(choice.length, MAX_COMBINATIONS) * 16) factors.push(branches);
    }
    const alternatives = factors.reduce(combine);
    cache.set(schema, alternatives);
    return alternatives;
  }

  return parts.map(expand).reduce(combine, [[]]);
}

/** Pairs each alternative on the left with each one on the right. */
function combine(left: SchemaAlternative[], right: SchemaAlternative[]): SchemaAlternative[] {
  if (left.length > 1 && right.length > 1 && left.length * right.length > MAX_COMBINATIONS) return left;
  return left.flatMap((a) => right.map((b) => [...new Set([...a, ...b])]));
}
