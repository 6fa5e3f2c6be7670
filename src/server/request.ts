import type { HttpBindings } from '@hono/node-server';
import { type InexactNumbers, JsonError, parseJson } from '../expr/json.ts';
import { type Json, type JsonObject, ownField } from '../expr/value.ts';
import type { Plan } from '../plan/plan.ts';
import { suggest } from '../plan/suggest.ts';
import { requireFit } from '../runtime/admission.ts';
import { Refusal } from '../runtime/refusal.ts';

const UTF8 = new TextDecoder('utf-8', { fatal: true });

/** Room in a body for what surrounds the one value that the release limits. */
const ENVELOPE_BYTES = 64 * 1024;

export function maxMessageBytes({ settings }: Plan): number {
  return settings.limits.valueBytes + ENVELOPE_BYTES;
}

/** The bytes of a request. Reading stops at the limit, and never begins if the stated length is over it. */
export function readBody({ incoming, outgoing }: HttpBindings, limit: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const refuse = (): void => reject(new Refusal('too-large', `The body is larger than the limit of ${limit} bytes.`));
    if (Number(incoming.headers['content-length']) > limit) return refuse();
    if (incoming.headers.expect) outgoing.writeContinue();
    const chunks: Buffer[] = [];
    let size = 0;
    const take = (chunk: Buffer): void => {
      size += chunk.length;
      chunks.push(chunk);
      if (size <= limit) return;
      chunks.length = 0;
      incoming.off('data', take);
      refuse();
    };
    incoming.on('data', take);
    incoming.on('end', () => resolve(Buffer.concat(chunks)));
    incoming.on('error', () => reject(new Refusal('invalid', 'The body was cut off.')));
  });
}

/** A number that cannot be held exactly is refused, or becomes a string. It is never rounded. */
export function parseBody(bytes: Buffer, inexact: InexactNumbers): Json {
  try {
    return parseJson(UTF8.decode(bytes), inexact);
  } catch (error) {
    if (!(error instanceof JsonError)) throw new Refusal('invalid', 'The body is not UTF-8 text.');
    const what = error.reason === 'syntax' ? 'The body is not JSON' : 'In the body';
    throw new Refusal('invalid', `${what}: ${error.message}`);
  }
}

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
