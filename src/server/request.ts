// Reads and checks the body and the query of a request.
import type { HttpBindings } from '@hono/node-server';
import { type InexactNumbers, JsonError, parseJson } from '../expr/json.ts';
import { type Json, type JsonObject, ownField } from '../expr/value.ts';
import type { Plan } from '../plan/plan.ts';
import { suggest } from '../plan/suggest.ts';
import { Refusal } from '../runtime/core/refusal.ts';
import { requireSchemaMatch } from '../runtime/core/validation.ts';

const UTF8 = new TextDecoder('utf-8', { fatal: true });

/** A body may be this much larger than the release's limit on a value, to leave room for the JSON around the value. */
const ENVELOPE_BYTES = 64 * 1024;

export function maxMessageBytes({ settings }: Plan): number {
  return settings.limits.valueBytes + ENVELOPE_BYTES;
}

/** Reads the body, and fails as soon as it passes `limit`. Nothing is read if Content-Length is over the limit. */
export function readBody({ incoming, outgoing }: HttpBindings, limit: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const refuse = (): void => reject(new Refusal('too-large', `The body is larger than the limit of ${limit} bytes.`));
    if (Number(incoming.headers['content-length']) > limit) return refuse();
    if (incoming.headers.expect) outgoing.writeContinue();
    const chunks: Buffer[] = [];
    let size = 0;
    const onData = (chunk: Buffer): void => {
      size += chunk.length;
      chunks.push(chunk);
      if (size <= limit) return;
      chunks.length = 0;
      incoming.off('data', onData);
      refuse();
    };
    incoming.on('data', onData);
    incoming.on('end', () => resolve(Buffer.concat(chunks)));
    incoming.on('error', () => reject(new Refusal('invalid', 'The body was cut off.')));
  });
}

/**
 * Parses a JSON body. A number that a double cannot hold exactly is never rounded: `inexact` says whether it is refused
 * or becomes a string.
 */
export function parseBody(bytes: Buffer, inexact: InexactNumbers): Json {
  try {
    return parseJson(UTF8.decode(bytes), inexact);
  } catch (error) {
    if (!(error instanceof JsonError)) throw new Refusal('invalid', 'The body is not UTF-8 text.');
    const what = error.reason === 'syntax' ? 'The body is not JSON' : 'In the body';
    throw new Refusal('invalid', `${what}: ${error.message}`);
  }
}

/**
 * Converts each query parameter to its schema's type, and validates it. An unknown parameter is an error, so that a
 * misspelt filter is not silently ignored.
 */
export function readQuery(schemas: Record<string, JsonObject>, parameters: Record<string, string[]>): JsonObject {
  const query: JsonObject = {};
  for (const [name, [text = '', second]] of Object.entries(parameters)) {
    const schema = ownField(schemas, name);
    if (!schema) throw unknownParameter(name, Object.keys(schemas));
    if (second !== undefined) throw new Refusal('invalid', `The parameter ${name} is given more than once.`);
    query[name] = requireSchemaMatch(schema, coerce(text, schema), `Invalid parameter ${name}`);
  }
  return query;
}

function coerce(text: string, { type }: JsonObject): Json {
  if (type === 'integer' && /^-?\d{1,15}$/.test(text)) return Number(text);
  if (type === 'boolean' && (text === 'true' || text === 'false')) return text === 'true';
  return text;
}

function unknownParameter(name: string, known: string[]): Refusal {
  const similar = suggest(name, known);
  const hint = similar ? `Did you mean ${similar}?` : `This route takes ${known.join(', ') || 'none'}.`;
  return new Refusal('invalid', `There is no parameter ${JSON.stringify(name)}. ${hint}`);
}
