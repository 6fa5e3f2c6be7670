// Shorthand for the JSON Schemas of the API. One with a title is a named component of the OpenAPI document.
import type { JsonObject } from '../../expr/value.ts';

export const STRING = { type: 'string' };
export const TIME = { type: 'string', format: 'date-time' };
export const INTEGER = { type: 'integer' };
export const BOOLEAN = { type: 'boolean' };
export const ANY = {};

export const arrayOf = (items: JsonObject): JsonObject => ({ type: 'array', items });
export const enumOf = (words: readonly string[]): JsonObject => ({ type: 'string', enum: [...words] });
export const nullable = (schema: JsonObject): JsonObject => ({ anyOf: [schema, { type: 'null' }] });
export const described = (description: string, schema: JsonObject): JsonObject => ({ ...schema, description });
export const named = (title: string, schema: JsonObject): JsonObject => ({ title, ...schema });

/** A schema for each field of a type, with `?` after the name of an optional one. The type checker keeps them in step. */
export type FieldSchemas<T> = { [K in keyof T & string as undefined extends T[K] ? `${K}?` : K]-?: JsonObject };

export function object<T = never>(
  fields: [T] extends [never] ? Record<string, JsonObject> : FieldSchemas<T>,
): JsonObject {
  const entries = Object.entries(fields as Record<string, JsonObject>);
  return {
    type: 'object',
    required: entries.flatMap(([name]) => (name.endsWith('?') ? [] : name)),
    properties: Object.fromEntries(entries.map(([name, schema]) => [name.replace(/\?$/, ''), schema])),
  };
}

/** For a request, where a field that we do not know is a mistake. Replies may gain fields. */
export const closed = (schema: JsonObject): JsonObject => ({ ...schema, additionalProperties: false });
