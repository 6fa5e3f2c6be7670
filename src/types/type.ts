import type { Json } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';

/** What the checker knows of a value. Types may be cyclic, as a recursive schema is. */
export type Type = TypeShape & {
  origin?: TypeOrigin;
  /** The values of a variable in all environments: it reads as any string or number, yet can be proven to fit an enum. */
  among?: Scalar[];
};

export type Scalar = string | number | boolean;

/** The schema that a type came from, for its bounds, patterns, formats and description. */
export interface TypeOrigin {
  root: Schema;
  /** The subschemas of `root` that all hold for the value. */
  schemas: Schema[];
}

export type TypeShape =
  /** Any JSON value, never absent. It may be passed where anything is allowed, and never read. */
  | { kind: 'unknown' }
  | { kind: 'never' }
  /** Follows from a mistake that is already reported. It fits everywhere, so that one cause gives one finding. */
  | { kind: 'error' }
  | { kind: 'absent' }
  | { kind: 'null' }
  | { kind: 'boolean'; value?: boolean }
  | { kind: 'number'; integer?: boolean; value?: number }
  | { kind: 'string'; value?: string }
  | ListShape
  | ObjectShape
  /** Flat, with two members or more. */
  | { kind: 'union'; members: Type[] };

export interface ListShape {
  kind: 'list';
  /** The types of the first items, where they differ by position. */
  prefix?: Type[];
  /** The type of the items after `prefix`. */
  item: Type;
  /** How many items are sure to be there. */
  minItems?: number;
}

export interface ObjectShape {
  kind: 'object';
  /** A field that may be missing has `absent` in its type. */
  fields: Map<string, Type>;
  /** The type of any other field. Without it, no other may be read or passed. */
  rest?: Type;
  /** Where the name decides the type, as with `patternProperties`: what `rest` is for one name. */
  restAt?: (name: string) => Type | undefined;
  /** The value may hold fields that `fields` does not name, as one from a schema that does not forbid them may. */
  inexact?: boolean;
  /** The fields whose value a spread or a computed key may have taken from a field that nothing declares. */
  undeclared?: Set<string>;
  /** The fields that were copied from an object whose schema has conditions, such as `dependentRequired`. */
  copies?: Map<string, CopiedField>;
  /** What its schema fills in for a missing field. */
  defaultOf?: (name: string) => Json | undefined;
}

export interface CopiedField {
  /** The expression of the object that the field came from, as text. */
  holder: string;
  type: Type;
  /** The field's name there. */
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

/** The type of a field that `fields` does not name, if it is there; undefined where it may not be read or passed. */
export function restOf(object: ObjectShape, name: string): Type | undefined {
  return object.restAt ? object.restAt(name) : object.rest;
}

/** The one value of a literal string, number or boolean type. */
export function literalOf(type: Type): Scalar | undefined {
  return 'value' in type ? type.value : undefined;
}
