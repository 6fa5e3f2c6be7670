// Defines the types that the checker gives to values.
import type { Json } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';

/** What the type checker knows about a value. A type may be cyclic, because a schema may be recursive. */
export type Type = TypeShape & {
  origin?: TypeOrigin;
  /**
   * The values that a `vars` setting has across all environments. The setting reads as any string or number, but these
   * values can still prove that it fits an enum.
   */
  samples?: Scalar[];
};

export type Scalar = string | number | boolean;

/** The schema that a type came from. It supplies the bounds, patterns, formats and description. */
export interface TypeOrigin {
  root: Schema;
  /** The subschemas of `root` that all apply to the value. */
  schemas: Schema[];
}

export type TypeShape =
  /** Any JSON value, but never absent. It may be passed where anything is allowed, but its parts cannot be read. */
  | { kind: 'unknown' }
  /** The type with no values, as for a step that always fails. */
  | { kind: 'never' }
  /** The result of a mistake that is already reported. It fits everywhere, so one mistake gives one diagnostic. */
  | { kind: 'error' }
  /** No value at all, as from a missing field or a skipped step. It is JavaScript's `undefined`. */
  | { kind: 'absent' }
  | { kind: 'null' }
  | { kind: 'boolean'; value?: boolean }
  | { kind: 'number'; integer?: boolean; value?: number }
  | { kind: 'string'; value?: string }
  | ListShape
  | ObjectShape
  /** Has at least two members, and none of them is a union. */
  | { kind: 'union'; members: Type[] };

export interface ListShape {
  kind: 'list';
  /** The types of the first items, where they differ by position. */
  prefix?: Type[];
  /** The type of the items after `prefix`. */
  item: Type;
  /** How many items are certain to be present. */
  minItems?: number;
}

export interface ObjectShape {
  kind: 'object';
  /** A field that may be missing has `absent` in its type. */
  fields: Map<string, Type>;
  /** The type of every field that `fields` does not name. If undefined, no such field may be read or passed. */
  rest?: Type;
  /** Returns `rest` for one field name, where the type depends on the name, as with `patternProperties`. */
  restAt?: (name: string) => Type | undefined;
  /** Whether the value may hold fields that `fields` does not name, because its schema does not forbid them. */
  inexact?: boolean;
  /** The fields that a spread or a computed key may have overwritten with a value that no schema declares. */
  undeclared?: Set<string>;
  /** The fields that were copied from an object whose schema has conditions, such as `dependentRequired`. */
  copies?: Map<string, CopiedField>;
  /** Returns the default that the schema fills in when this field is missing. */
  defaultOf?: (name: string) => Json | undefined;
}

/** Where a field of an object literal was copied from, as in `{ to: input.email }`. */
export interface CopiedField {
  /** The source text of the object that the field came from: `input` in the example. */
  sourceText: string;
  /** The type of that object. */
  type: Type;
  /** The field's name in that object: `email` in the example. */
  name: string;
}

export type TypeOf<K extends Type['kind']> = Extract<Type, { kind: K }>;

export const UNKNOWN: Type = { kind: 'unknown' };
export const NEVER: Type = { kind: 'never' };
export const ERROR: Type = { kind: 'error' };
export const ABSENT: Type = { kind: 'absent' };
export const NULL: Type = { kind: 'null' };
export const BOOLEAN: Type = { kind: 'boolean' };
export const NUMBER: Type = { kind: 'number' };
export const INTEGER: Type = { kind: 'number', integer: true };
export const STRING: Type = { kind: 'string' };

export function listOf(item: Type): Type {
  return { kind: 'list', item };
}

/** A list of exactly these items. */
export function tupleOf(items: Type[]): Type {
  return { kind: 'list', prefix: items, item: NEVER, minItems: items.length };
}

/** An object of exactly these fields. */
export function objectOf(fields: Record<string, Type> | Map<string, Type>): Type {
  return { kind: 'object', fields: fields instanceof Map ? fields : new Map(Object.entries(fields)) };
}

/** Returns the type of a field that `fields` does not name, or undefined if it may not be read or passed. */
export function restOf(object: ObjectShape, name: string): Type | undefined {
  return object.restAt ? object.restAt(name) : object.rest;
}

/** Returns the value of a literal string, number or boolean type, and undefined for any other type. */
export function literalOf(type: Type): Scalar | undefined {
  return 'value' in type ? type.value : undefined;
}
