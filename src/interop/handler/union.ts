import { canonicalJson, type Json, type JsonObject } from '../../expr/value.ts';

/** Alternatives as one schema: a list of values or of types where that says the same, and else `anyOf`. */
export function unionOf(alternatives: JsonObject[]): JsonObject {
  const schemas = [...new Map(alternatives.map((one) => [canonicalJson(one), one])).values()];
  if (schemas.length === 1) return schemas[0] as JsonObject;
  const listed = (schema: JsonObject): Json[] | undefined =>
    schema.type === 'null' ? [null] : (schema.enum as Json[] | undefined);
  const types = [...new Set(schemas.flatMap((one) => one.type ?? []))];
  const type = types.length === 1 ? (types[0] as Json) : types;
  const typed = schemas.every((one) => one.type !== undefined);
  const merged = { ...Object.assign({}, ...schemas), type };
  if (schemas.every(listed)) {
    const values = schemas.flatMap((one) => listed(one) ?? []);
    const { enum: _values, ...open } = merged;
    const isBoolean =
      values.includes(true) &&
      values.includes(false) &&
      values.every((one) => typeof one !== 'string' && typeof one !== 'number');
    return isBoolean ? open : { ...open, enum: values };
  }
  const values = schemas.flatMap((one) => (one.type === 'boolean' ? (listed(one) ?? []) : []));
  if (values.length === 2) return unionOf([...schemas.filter((one) => one.type !== 'boolean'), { type: 'boolean' }]);
  // A keyword constrains only values of its own type, so schemas of different types can share one mapping.
  const apart = typed && types.length === schemas.flatMap((one) => one.type).length && !schemas.some((one) => one.enum);
  return apart ? merged : { anyOf: schemas };
}
