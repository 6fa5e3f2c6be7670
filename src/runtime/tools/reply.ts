import { JsonError, parseJson } from '../../expr/json.ts';
import type { Json } from '../../expr/value.ts';
import { CallError } from '../calls/failure.ts';
import type { Scrubber } from '../secrets/scrubber.ts';

/** Reads what a command or a server gave as JSON. Nothing at all is null. */
export function readJsonReply(what: string, text: string, scrubber: Scrubber): Json {
  if (text.trim() === '') return null;
  try {
    return parseJson(text, 'string');
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    if (error.reason === 'depth') throw new CallError('limit', `${what} is refused. ${error.message}`);
    // The parser's own message quotes the text, and may cut a secret in two.
    throw new CallError('invalid_output', `${what} is not one JSON value: ${excerpt(text, scrubber)}`);
  }
}

export function excerpt(text: string, scrubber: Scrubber): string {
  const clean = scrubber.text(text).trim();
  return clean.slice(0, 300).replace(/\s+/g, ' ') + (clean.length > 300 ? '…' : '');
}

export function decodeText(what: string, bytes: Uint8Array, charset = 'utf-8'): string {
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    throw new CallError('invalid_output', `${what} is not ${charset} text.`);
  }
}
