import fc from 'fast-check';
import { isObject, type Json, type JsonObject } from '../../src/expr/value.ts';
import { resolveRef } from '../../src/schema/pointer.ts';

type Values = fc.Arbitrary<Json>;

const MAX_DEPTH = 5;
const FORMATTED = ['a@example.com', 'https://example.com/a', '2024-02-29', '2024-02-29T10:00:00Z', '192.0.2.7'];

function nestedValues(value: Json): Json[] {
  const inner = typeof value === 'object' && value !== null ? Object.values(value) : [];
  return [value, ...inner.flatMap(nestedValues)];
}

/**
 * Generates values that use only the fields that `source` declares, and that include the constants and bounds of both
 * schemas. Not all are valid. It reads the schemas as written, so that a bug in Tenon's compiler cannot affect it too.
 */
export function valuesNear(source: JsonObject, target: JsonObject): Values {
  const parts = [source, target].flatMap(nestedValues);
  const boundaries = [0, ...parts.filter((part) => typeof part === 'number')].flatMap((at) =>
    [-1, -0.25, 0, 0.25, 1].map((by) => at + by),
  );
  const lengths = boundaries.filter((length) => Number.isInteger(length) && length >= 0 && length <= 70_000);
  const constants = parts
    .filter(isObject)
    .flatMap((part) => [part.const ?? null, ...(Array.isArray(part.enum) ? part.enum : [])]);
  const numbers = fc.oneof(
    fc.constantFrom(...boundaries),
    fc.integer({ min: -20, max: 200 }),
    fc.integer().map((n) => n / 8),
  );
  const strings = fc.oneof(
    fc.string(),
    fc.constantFrom(...FORMATTED, ...constants.filter((one) => typeof one === 'string')),
    fc.constantFrom(...lengths).map((length) => 'a'.repeat(length)),
  );
  const scalars: Values = fc.oneof(strings, numbers, fc.boolean(), fc.constantFrom(null, ...constants));
  const anything: Values = fc.oneof(scalars, scalars, fc.array(scalars, { maxLength: 3 }), fc.constant({}));
  const names = parts.filter(isObject).flatMap((part) => Object.keys(isObject(part.properties) ? part.properties : {}));

  function objects(schema: JsonObject, depth: number): Values {
    const declared = (schema.properties ?? {}) as JsonObject;
    const required = (schema.required ?? []) as string[];
    const keys = [...new Set([...Object.keys(declared), ...required])];
    const model = keys.map((key): [string, Values] => [key, valuesOf(declared[key] ?? true, depth + 1)]);
    const others = schema.additionalProperties ?? !('properties' in schema);
    const own = fc.record(Object.fromEntries(model), {
      requiredKeys: required,
      noNullPrototype: true,
    }) as fc.Arbitrary<JsonObject>;
    if (others === false) return own;
    const more = fc.dictionary(fc.constantFrom('zz', ...names), valuesOf(others, depth + 1), { maxKeys: 2 });
    return fc.tuple(more, own).map(([extra, fields]) => ({ ...extra, ...fields }));
  }

  function lists(schema: JsonObject, depth: number): Values {
    const first = (Array.isArray(schema.items) ? schema.items : (schema.prefixItems ?? [])) as Json[];
    const rest = valuesOf(isObject(schema.items) ? schema.items : true, depth + 1);
    return fc
      .tuple(fc.tuple(...first.map((item) => valuesOf(item, depth + 1))), fc.array(rest, { maxLength: 4 }))
      .map(([head, tail]) => [...head, ...tail]);
  }

  function valuesOf(schema: Json, depth: number): Values {
    if (!isObject(schema) || depth > MAX_DEPTH) return anything;
    const { $ref, anyOf, oneOf, allOf, ...own } = schema;
    const merge = (outer: JsonObject, inner: Json): JsonObject => {
      if (!isObject(inner)) return outer;
      const properties =
        outer.properties && inner.properties
          ? { properties: { ...(outer.properties as JsonObject), ...(inner.properties as JsonObject) } }
          : undefined;
      return { ...outer, ...inner, ...properties };
    };
    if (typeof $ref === 'string') return valuesOf(merge(own, resolveRef(source, $ref)), depth + 1);
    if (Array.isArray(allOf)) return valuesOf(allOf.reduce(merge, own), depth + 1);
    const branches = anyOf ?? oneOf;
    if (Array.isArray(branches)) return fc.oneof(...branches.map((branch) => valuesOf(merge(own, branch), depth)));
    if (schema.const !== undefined) return fc.constant(schema.const);
    if (Array.isArray(schema.enum)) return fc.constantFrom(...schema.enum);
    const kinds: Record<string, () => Values> = {
      string: () =>
        typeof schema.pattern === 'string' ? fc.oneof(strings, fc.stringMatching(new RegExp(schema.pattern))) : strings,
      number: () => numbers,
      integer: () => numbers.map((n) => Math.round(n) + 0),
      boolean: () => fc.boolean(),
      null: () => fc.constant(null),
      array: () => lists(schema, depth),
      object: () => objects(schema, depth),
    };
    const types = schema.type === undefined ? Object.keys(kinds) : ([schema.type].flat() as string[]);
    return fc.oneof(...types.map((type) => kinds[type]?.() ?? anything));
  }

  return valuesOf(source, 0);
}
