import { createReadStream } from 'node:fs';
import { JsonError, parseJson } from '../expr/json.ts';
import type { Json } from '../expr/value.ts';
import { UserError } from '../plan/user-error.ts';

/** Reading stops at this size. The release's own limit on values is usually far lower, but is not known yet. */
const MAX_BYTES = 256 * 2 ** 20;

/** Reads the value of an option such as `--input`, which takes inline JSON, `@FILE`, or `-` for standard input. */
export async function readJsonArgument(option: string, argument: string | undefined): Promise<Json | undefined> {
  if (argument === undefined) return undefined;
  const file = argument.startsWith('@') ? argument.slice(1) : undefined;
  const source = file ?? (argument === '-' ? 'standard input' : option);
  const isInline = file === undefined && argument !== '-';
  const text = isInline
    ? argument
    : await readText(source, file === undefined ? process.stdin : createReadStream(file));
  try {
    return parseJson(text, 'refuse');
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    if (error.reason !== 'syntax') throw new UserError(`In ${source}: ${error.message}`);
    const { describeSyntaxError } = await import('./json-syntax.ts');
    const hint = isInline && /\.json$/i.test(text) ? ` To read that file, write @${text}.` : '';
    throw new UserError(`Invalid JSON in ${source}${describeSyntaxError(text) ?? `: ${error.message}`}.${hint}`);
  }
}

async function readText(source: string, stream: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > MAX_BYTES) throw new Error('it is larger than the limit for a value');
      chunks.push(chunk);
    }
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const reason = code === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? 'it is not UTF-8 text. Save it as UTF-8' : message;
    throw new UserError(`Cannot read ${source}: ${reason}.`);
  }
}
