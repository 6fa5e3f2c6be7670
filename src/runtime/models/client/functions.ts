// Fits the functions that an agent may call to what providers accept.
import { hash } from 'node:crypto';
import type { FunctionSpec } from '../../../engine/agent/messages.ts';
import { isObject, type Json, type JsonObject } from '../../../expr/value.ts';
import { addToGroup } from '../../../plan/collections.ts';
import type { Schema } from '../../../plan/reference.ts';
import { ANNOTATIONS, ASSERTIONS, mapSubschemas } from '../../../schema/keywords.ts';

export function wireFunction({ name, description, parameters }: FunctionSpec): FunctionSpec {
  const sent = wireName(name);
  return {
    name: sent,
    description: sent === name ? description : `${name}: ${description}`,
    parameters: spelledOut(flattened(parameters)) as JsonObject,
  };
}

/** Providers refuse a list without `items`, and `true` in place of a schema. */
function spelledOut(schema: Schema): Schema {
  if (!isObject(schema)) return schema && {};
  const copy = { ...schema };
  for (const [keyword, value] of Object.entries(schema)) {
    const form = ASSERTIONS.get(keyword) ?? ANNOTATIONS.get(keyword);
    if (form && typeof value === 'object') copy[keyword] = mapSubschemas(form, value, spelledOut);
  }
  if ([copy.type].flat().includes('array') && (copy.items ?? true) === true) copy.items = {};
  return copy;
}

/** Merges `allOf`, `anyOf` and `oneOf`, which providers refuse at the top of a schema. The engine still checks them. */
function flattened({ allOf, anyOf, oneOf, not: _not, enum: _enum, ...own }: JsonObject): JsonObject {
  const parts = (list: Json | undefined): JsonObject[] =>
    Array.isArray(list) ? list.filter(isObject).map(flattened) : [];
  const always = [...parts(allOf), own];
  const sometimes = [...parts(anyOf), ...parts(oneOf)];
  if (always.length + sometimes.length === 1) return own;
  const forms = new Map<string, Json[]>();
  for (const [name, form] of [...sometimes, ...always].flatMap((part) => Object.entries(part.properties ?? {}))) {
    addToGroup(forms, name, form);
  }
  const properties = [...forms].map(([name, all]) => [name, all.length === 1 ? all[0] : { anyOf: all }]);
  const required = new Set(always.flatMap((part) => (part.required ?? []) as string[]));
  return { ...own, properties: Object.fromEntries(properties), required: [...required] };
}

/** What every provider takes as a function's name. */
const ACCEPTED = /^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$/;

/** Returns the name to send. A name that providers refuse keeps its valid characters, and gets a hash to stay unique. */
export function wireName(name: string): string {
  return ACCEPTED.test(name) ? name : `f_${substituteName(name)}`;
}

export function substituteName(name: string): string {
  const kept = name.normalize('NFKD').replace(/[^a-zA-Z0-9_-]/g, '');
  return `${kept.slice(0, 52)}_${hash('sha256', name).slice(0, 8)}`;
}

/** An id for a call. Mistral takes only nine letters and digits. */
export function shortId(seed: string): string {
  return hash('sha256', seed).slice(0, 9);
}
