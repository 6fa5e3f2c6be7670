// Reduces a schema to its shape: the part that decides how a value is written into a URL, a header or a form.
import { isObject, type Json, type JsonObject, type Value } from '../../expr/value.ts';
import { hiddenFields, partsOf, propertiesOf } from './direction.ts';
import type { OpenApiDocument } from './document.ts';

export type Shape = { nullable: boolean } & (
  | { kind: 'scalar' | 'untyped' | 'mixed' }
  /** With `allowsSingle`, a single item is accepted in place of the list. */
  | { kind: 'list'; item: Shape; allowsSingle: boolean }
  /** `rest` is the shape of additional fields, if the schema provides for them. */
  | { kind: 'object'; fields: Map<string, Field>; rest: Shape | undefined }
);

export interface Field {
  shape: () => Shape;
  required: boolean;
}

const MAX_DEPTH = 8;

export function shapeOf(document: OpenApiDocument, schema: Value, depth = 0): Shape {
  if (depth > MAX_DEPTH) return { kind: 'mixed', nullable: true };
  const inner = (one: Value): Shape => shapeOf(document, one, depth + 1);
  const parts = partsOf(document, schema);
  const first = (key: string): Value => parts.find((part) => part[key] !== undefined)?.[key];
  const listed = [first('type') ?? parts.flatMap(impliedTypes)].flat();
  const types = listed.filter((type) => type !== 'null');
  const nullable = types.length < listed.length || parts.some((part) => part.nullable === true);
  const isScalar = (type: Json): boolean => ['string', 'number', 'integer', 'boolean'].includes(type as string);

  if (listed.length === 0) {
    const branches = first('anyOf') ?? first('oneOf');
    if (!Array.isArray(branches)) return { kind: 'untyped', nullable: true };
    const valued = branches.filter((branch) => !isObject(branch) || branch.type !== 'null').map(inner);
    return unionOf(valued, nullable || valued.length < branches.length || valued.some((shape) => shape.nullable));
  }
  if (types.every(isScalar)) return { kind: 'scalar', nullable };
  if (types.every((type) => type === 'array' || isScalar(type)))
    return { kind: 'list', item: inner(first('items')), allowsSingle: types.some(isScalar), nullable };
  if (types.some((type) => type !== 'object') || first('anyOf') || first('oneOf')) return { kind: 'mixed', nullable };

  const hidden = hiddenFields(document, parts, 'request');
  const required = parts.flatMap((part) => (Array.isArray(part.required) ? part.required : []));
  const fields = new Map<string, Field>();
  for (const [name, field] of propertiesOf(parts)) {
    if (!hidden.includes(name) && !fields.has(name))
      fields.set(name, { shape: () => inner(field), required: required.includes(name) });
  }
  const others = first('additionalProperties');
  return {
    kind: 'object',
    fields,
    rest: others || (others !== false && fields.size === 0) ? inner(others) : undefined,
    nullable,
  };
}

function impliedTypes(part: JsonObject): string[] {
  if (part.properties || part.items) return [part.items ? 'array' : 'object'];
  const values = Array.isArray(part.enum) ? part.enum : part.const === undefined ? [] : [part.const];
  return values.map((value) => (value === null ? 'null' : typeof value));
}

function unionOf(shapes: Shape[], nullable: boolean): Shape {
  const [only, ...others] = shapes.filter((shape) => shape.kind !== 'scalar');
  if (!only) return { kind: 'scalar', nullable };
  if (shapes.length === 1) return { ...only, nullable };
  return only.kind === 'list' && others.length === 0
    ? { ...only, allowsSingle: true, nullable }
    : { kind: 'mixed', nullable };
}
