// Helpers for writing the API's JSON Schemas. A schema with a title becomes a named component of the OpenAPI document.
import type { JsonObject } from '../../expr/value.ts';

export const STRING = { type: 'string' };
export const TIME = { type: 'string', format: 'date-time' };
export const INTEGER = { type: 'integer' };
export const NUMBER = { type: 'number' };
export const BOOLEAN = { type: 'boolean' };
export const ANY = {};

export const arrayOf = (items: JsonObject): JsonObject => ({ type: 'array', items });
export const enumOf = (words: readonly string[]): JsonObject => ({ type: 'string', enum: [...words] });
export const nullable = (schema: JsonObject): JsonObject => ({ anyOf: [schema, { type: 'null' }] });
export const described = (description: string, schema: JsonObject): JsonObject => ({ ...schema, description });
export const named = (title: string, schema: JsonObject): JsonObject => ({ title, ...schema });

/**
 * A schema for each field of `T`, with `?` after the name of an optional field. The type check fails when the schema
 * and the type have different fields.
 */
export type FieldSchemas<T> = { [K in keyof T & string as undefined extends T[K] ? `${K}?` : K]-?: JsonObject };

/** Makes an object schema. For example, `object({ id: STRING, 'key?': STRING })` requires `id` and allows `key`. */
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

/**
 * Forbids unknown fields. Use it for requests, where such a field is a mistake, and not for responses, which may gain
 * fields.
 */
export const closed = (schema: JsonObject): JsonObject => ({ ...schema, additionalProperties: false });
