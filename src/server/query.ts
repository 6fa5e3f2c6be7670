import { ownField } from '../expr/fields.ts';
import type { Json, JsonObject } from '../expr/value.ts';
import { suggest } from '../plan/suggest.ts';
import { requireFit } from '../runtime/admission.ts';
import { Refusal } from '../runtime/refusal.ts';

/** A query's parameters, each as the type that its schema names. A mistyped filter is not passed over. */
export function readQuery(schemas: Record<string, JsonObject>, given: Record<string, string[]>): JsonObject {
  const query: JsonObject = {};
  for (const [name, [text = '', second]] of Object.entries(given)) {
    const schema = ownField(schemas, name);
    if (!schema) throw unknownParameter(name, Object.keys(schemas));
    if (second !== undefined) throw new Refusal('invalid', `The parameter ${name} is given more than once.`);
    query[name] = requireFit(schema, coerce(text, schema), `Invalid parameter ${name}`);
  }
  return query;
}

function coerce(text: string, { type }: JsonObject): Json {
  if (type === 'integer' && /^-?\d{1,15}$/.test(text)) return Number(text);
  if (type === 'boolean' && (text === 'true' || text === 'false')) return text === 'true';
  return text;
}

function unknownParameter(name: string, known: string[]): Refusal {
  const near = suggest(name, known);
  const hint = near ? `Did you mean ${near}?` : `This route takes ${known.join(', ') || 'none'}.`;
  return new Refusal('invalid', `There is no parameter ${JSON.stringify(name)}. ${hint}`);
}
