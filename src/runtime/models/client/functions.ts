// Fits the functions that an agent may call to what providers accept.
import { hash } from 'node:crypto';
import type { JSONSchema7, LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import type { FunctionSpec } from '../../../engine/agent/messages.ts';
import { isObject, type Json, type JsonObject } from '../../../expr/value.ts';
import { addToGroup } from '../../../plan/collections.ts';

export function toTool({ name, description, parameters }: FunctionSpec): LanguageModelV3FunctionTool {
  const sent = wireName(name);
  return {
    type: 'function',
    name: sent,
    description: sent === name ? description : `${name}: ${description}`,
    inputSchema: flattened(parameters) as JSONSchema7,
  };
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

/** What both OpenAI and Anthropic take as a function's name. */
const ACCEPTED = /^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$/;

/** Returns the name to send. A name that providers refuse keeps its valid characters, and gets a hash to stay unique. */
export function wireName(name: string): string {
  if (ACCEPTED.test(name)) return name;
  const kept = name.normalize('NFKD').replace(/[^a-zA-Z0-9_-]/g, '');
  return `f_${kept.slice(0, 52)}_${hash('sha256', name).slice(0, 8)}`;
}
