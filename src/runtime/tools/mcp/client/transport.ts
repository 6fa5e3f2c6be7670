import type { Transport } from '@modelcontextprotocol/client';
import { JsonError, parseJson } from '../../../../expr/json.ts';
import type { Json } from '../../../../expr/value.ts';
import { CallError, sizeLimitError } from '../../../calls/failure.ts';
import type { McpEndpoint } from '../protocol.ts';

/** A transport that can say why it closed. */
export interface McpTransport extends Transport {
  /** Set if Tenon closed the transport, because a message was over a limit. */
  closeReason?: CallError;
  /** How the server's process exited, with the end of its standard error. It completes the sentence "The server …". */
  exit?: string;
  /** The server has answered with a redirect, so a later status does not prove that nothing happened. */
  isRedirected?: boolean;
  /** Called when a call starts. `isAlone` is false if other calls are in progress. */
  onCallStart?(isAlone: boolean): void;
}

/** A message may be this many times the limit on a value. A result is often given twice, as structure and as text, and the text is escaped once more. */
const MESSAGE_SIZE_FACTOR = 3;
/** This leaves room for a list of tools, however low the limit on a value is. */
const MIN_MESSAGE_LIMIT = 2 ** 22;
const NEWLINE = 10;

/**
 * Splits a stream into lines. It throws when a message passes the limit: `isEnd` says whether a line ends its message.
 */
export async function* linesOf(
  chunks: AsyncIterable<Uint8Array>,
  { name, valueBytes }: McpEndpoint,
  isEnd: (line: string) => boolean,
): AsyncGenerator<string> {
  let parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
      parts.push(chunk.subarray(start, end));
      size += end - start;
      start = end;
      if (size > Math.max(MESSAGE_SIZE_FACTOR * valueBytes, MIN_MESSAGE_LIMIT)) {
        throw sizeLimitError(`A reply of the server ${name}`, valueBytes);
      }
      if (chunk[end - 1] !== NEWLINE) break;
      const line = Buffer.concat(parts)
        .toString()
        .replace(/\r?\n$/, '');
      parts = [];
      if (isEnd(line)) size = 0;
      yield line;
    }
  }
  if (parts.length > 0) yield Buffer.concat(parts).toString();
}

/** Parses JSON, and keeps as strings the numbers that JavaScript would round. Returns undefined if the text is not JSON. */
export function parseExactJson(text: string): Json | undefined {
  try {
    return parseJson(text, 'string');
  } catch (error) {
    if (error instanceof JsonError && error.reason === 'syntax') return undefined;
    throw error;
  }
}

/** Returns the error if reading a stream failed because of a limit on size or depth, and undefined otherwise. */
export function asLimitError({ name }: McpEndpoint, error: unknown): CallError | undefined {
  if (error instanceof JsonError)
    return new CallError('limit', `A reply of the server ${name} is refused. ${error.message}`);
  return error instanceof CallError ? error : undefined;
}
