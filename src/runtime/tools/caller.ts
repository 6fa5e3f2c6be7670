// The interface that each kind of tool implements, and helpers for reading what a tool returned.
import { JsonError, parseJson } from '../../expr/json.ts';
import type { Json } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import type { CallCallback, CallHandle, CallOrigin } from '../calls/context.ts';
import { CallError } from '../calls/failure.ts';
import type { WithReferences } from '../secrets/references.ts';
import type { Scrubber } from '../secrets/scrubber.ts';

/** One attempt to call a tool. If it has `references`, its `input` has markers in the place of secrets. */
export interface ToolRequest extends CallOrigin, WithReferences {
  tool: Tool;
  input: Json;
  attempt: number;
  /** Identifies the call within its run, and is the same for every attempt. The idempotency key is made from it. */
  identity: string;
  /** Runs a handler in a process of its own, so that a crash cannot take other calls with it. */
  isolated?: boolean;
}

/** A request whose input has its real values again, together with what the tool is given beside its input. */
export interface PreparedCall extends ToolRequest {
  idempotencyKey: string;
  /** The values of the secrets that this tool declares. */
  secrets: Record<string, string>;
}

/** Calls one kind of tool. `call` may throw a `CallError`, but only before the call has had any effect. */
export interface ToolCaller {
  call(call: PreparedCall, done: CallCallback): CallHandle;
  close(): Promise<void> | void;
}

/** Parses a command's output or a server's response as JSON. Empty text gives null. */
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

/** The start of a text, without secrets, for quoting in an error message. */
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
