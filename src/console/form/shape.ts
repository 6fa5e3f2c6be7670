// Reduces a JSON Schema to a shape: which control edits a value, and which fields or items the value has. Forms and the
// schema panel are both rendered from shapes.
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { resolveRef } from '../../schema/pointer.ts';

export type FieldShape = { schema: JsonObject; nullable: boolean } & (
  | { control: 'text' | 'number' | 'json' }
  | { control: 'choice'; options: Json[] }
  | { control: 'object'; members: ObjectField[] }
  | { control: 'list'; item: FieldShape }
);

export interface ObjectField {
  name: string;
  required: boolean;
  shape: FieldShape;
}

/** Values nested deeper than this are edited as JSON. */
const MAX_DEPTH = 6;
/** A schema with one of these keywords cannot be shown as fields, so its value is edited as JSON. */
const JSON_ONLY_KEYWORDS = ['anyOf', 'oneOf', 'allOf', 'prefixItems', '$ref'];

/** Computes the shape of `part`, a subschema of `root`. `ancestors` holds the enclosing schemas, to stop recursion. */
export function fieldShapeOf(root: Schema, part: Json = root, ancestors: Json[] = []): FieldShape {
  const { schema, nullable } = unwrapSchema(root, part);
  const [type, ...others] = [schema.type ?? []].flat().filter((each) => each !== 'null');
  const base = { schema, nullable: nullable || [schema.type].flat().includes('null') };
  const inner = (each: Json): FieldShape => fieldShapeOf(root, each, [...ancestors, part]);
  const options = 'const' in schema ? [schema.const as Json] : type === 'boolean' ? [true, false] : undefined;
  if (others.length > 0 || ancestors.includes(part) || ancestors.length > MAX_DEPTH)
    return { ...base, control: 'json' };
  if (Array.isArray(schema.enum)) return { ...base, control: 'choice', options: schema.enum };
  if (options) return { ...base, control: 'choice', options };
  if (JSON_ONLY_KEYWORDS.some((keyword) => keyword in schema)) return { ...base, control: 'json' };
  if (type === 'string') return { ...base, control: 'text' };
  if (type === 'number' || type === 'integer') return { ...base, control: 'number' };
  if (type === 'array' && isObject(schema.items)) return { ...base, control: 'list', item: inner(schema.items) };
  if ((type ?? 'object') !== 'object' || !isObject(schema.properties)) return { ...base, control: 'json' };
  const required = Array.isArray(schema.required) ? schema.required : [];
  const declared = Object.entries(schema.properties).filter(([, each]) => each !== false);
  let members: ObjectField[] | undefined;
  return {
    ...base,
    control: 'object',
    // Fields are computed lazily, because schemas that refer to each other can expand to a huge number of them.
    get members(): ObjectField[] {
      members ??= declared.map(([name, each]) => ({ name, required: required.includes(name), shape: inner(each) }));
      return members;
    },
  };
}

/** Resolves a `$ref`, and unwraps a union of one schema with null. */
function unwrapSchema(root: Schema, part: Json): { schema: JsonObject; nullable: boolean } {
  if (!isObject(part)) return { schema: {}, nullable: false };
  const { $ref, anyOf, oneOf, ...otherKeywords } = part;
  const branches = [anyOf ?? [], oneOf ?? []].flat();
  const nonNull = branches.filter((branch) => !isObject(branch) || branch.type !== 'null');
  const targets = typeof $ref === 'string' ? [resolveRef(root, $ref), ...nonNull] : nonNull;
  if (targets.length !== 1 || 'properties' in otherKeywords) return { schema: part, nullable: false };
  const { schema, nullable } = unwrapSchema(root, targets[0] as Json);
  return { schema: { ...schema, ...otherKeywords }, nullable: nullable || nonNull.length < branches.length };
}

/** Names a type for the user, such as `list of string` or `integer or null`. */
export function describeFieldType(shape: FieldShape): string {
  const { schema, control, nullable } = shape;
  const types = [schema.type ?? []].flat().filter((each) => each !== 'null');
  const fallbackName =
    control === 'object' ? control : JSON_ONLY_KEYWORDS.some((key) => key in schema) ? 'see the schema' : 'any';
  const showsOptions = shape.control === 'choice' && types[0] !== 'boolean';
  const name = showsOptions ? shape.options.map((option) => JSON.stringify(option)).join(' | ') : types.join(' or ');
  if (schema.type !== undefined && types.length === 0) return 'null';
  const orNull = nullable && !(showsOptions && shape.options.includes(null)) ? ' or null' : '';
  if (shape.control !== 'list') return (name || fallbackName) + orNull;
  const item = describeFieldType(shape.item);
  return `list of ${/ or | \| /.test(item) ? `(${item})` : item}${orNull}`;
}

const LIMITS: Record<string, (value: Json) => string | []> = {
  format: String,
  minimum: (value) => `at least ${value}`,
  exclusiveMinimum: (value) => `over ${value}`,
  maximum: (value) => `at most ${value}`,
  exclusiveMaximum: (value) => `under ${value}`,
  minLength: (value) => (value === 1 ? 'not empty' : `at least ${value} characters`),
  maxLength: (value) => `at most ${value} characters`,
  minItems: (value) => (value === 1 ? 'not empty' : `at least ${value} items`),
  maxItems: (value) => `at most ${value} in all`,
  uniqueItems: (value) => (value ? 'no item twice' : []),
  minProperties: (value) => `at least ${value} fields`,
  maxProperties: (value) => `at most ${value} fields`,
  multipleOf: (value) => `a multiple of ${value}`,
  pattern: (value) => `matches ${value}`,
  default: (value) => `${JSON.stringify(value)} by default`,
};

/** The help text of a field: its description and its limits, as in `The account. (not empty, at most 8 characters)`. */
export function fieldHint({ schema }: FieldShape, notes: string[] = []): string {
  const limits = Object.entries(LIMITS).flatMap(([key, describe]) =>
    schema[key] === undefined ? [] : describe(schema[key]),
  );
  const rest = [...notes, ...limits].join(', ');
  return schema.description && rest ? `${schema.description} (${rest})` : String(schema.description ?? rest);
}
