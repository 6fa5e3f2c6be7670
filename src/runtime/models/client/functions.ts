import type { JSONSchema7, LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import type { FunctionSpec } from '../../../engine/agent/messages.ts';
import { isObject, type Json, type JsonObject } from '../../../expr/value.ts';
import { addToGroup } from '../../../plan/collections.ts';
import { wireName } from './names.ts';

export function toTool({ name, description, parameters }: FunctionSpec): LanguageModelV3FunctionTool {
  const sent = wireName(name);
  return {
    type: 'function',
    name: sent,
    description: sent === name ? description : `${name}: ${description}`,
    inputSchema: flattened(parameters) as JSONSchema7,
  };
}

/** Both providers refuse these keywords at the top of a function's schema. The interpreter still checks by them. */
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
