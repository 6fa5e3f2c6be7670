import { isObject, type JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { listedSchemas } from '../schema/keywords.ts';
import { resolveRef } from '../schema/pointer.ts';

/** A subschema that holds for a value. */
export interface AppliedSchema<S = Schema> {
  schema: S;
  /** Whether defaults are filled in here. They are not under `anyOf` or `oneOf`. */
  fills: boolean;
}

/** Subschemas that all hold, with their `$ref`, `allOf`, `anyOf` and `oneOf` already followed. */
export type SchemaAlternative = AppliedSchema<JsonObject>[];

/** A choice that would multiply the alternatives beyond this is left to the check at run time. */
const MAX_COMBINATIONS = 256;

/** The ways in which a value can meet all of `parts`. */
export function alternativesOf(root: Schema, parts: AppliedSchema[]): SchemaAlternative[] {
  const expanded = new Map<JsonObject, SchemaAlternative[]>();
  const expandedFilling = new Map<JsonObject, SchemaAlternative[]>();

  function expand({ schema, fills }: AppliedSchema): SchemaAlternative[] {
    if (!isObject(schema)) return schema === false ? [] : [[]];
    const known = fills ? expandedFilling : expanded;
    const earlier = known.get(schema);
    if (earlier) return earlier;
    // A schema that leads back to itself without entering the value adds nothing the second time.
    known.set(schema, [[]]);
    const factors: SchemaAlternative[][] = [[[{ schema, fills }]]];
    if (typeof schema.$ref === 'string') factors.push(expand({ schema: resolveRef(root, schema.$ref), fills }));
    for (const inner of listedSchemas(schema.allOf)) factors.push(expand({ schema: inner, fills }));
    for (const choice of [listedSchemas(schema.anyOf), listedSchemas(schema.oneOf)]) {
      if (choice.length === 0) continue;
      const branches = [...new Set(choice.flatMap((inner) => expand({ schema: inner, fills: false })))];
      if (branches.length <= Math.max(choice.length, MAX_COMBINATIONS) * 16) factors.push(branches);
    }
    const alternatives = factors.reduce(combine);
    known.set(schema, alternatives);
    return alternatives;
  }

  return parts.map(expand).reduce(combine, [[]]);
}

function combine(left: SchemaAlternative[], right: SchemaAlternative[]): SchemaAlternative[] {
  if (left.length > 1 && right.length > 1 && left.length * right.length > MAX_COMBINATIONS) return left;
  return left.flatMap((a) => right.map((b) => [...new Set([...a, ...b])]));
}
