import type { Transport } from '@modelcontextprotocol/client';
import { JsonError, parseJson } from '../../../../expr/json.ts';
import type { Json } from '../../../../expr/value.ts';
import { CallError, sizeLimitError } from '../../../calls/failure.ts';
import type { McpEndpoint } from '../protocol.ts';

/** A transport that can say why it closed. */
export interface McpTransport extends Transport {
  /** Why we closed it ourselves. */
  closeReason?: CallError;
  /** How its process ended, with its last words. It continues "The server …". */
  exit?: string;
  /** Its URL has answered with a redirect, so a later status does not prove that nothing happened. */
  isRedirected?: boolean;
  /** A call begins, alone or beside others. */
  onCallStart?(isAlone: boolean): void;
}

/** A result is often given twice, as structure and as text, and the text is escaped once more. */
const MESSAGE_TO_VALUE = 3;
/** Room for a list of tools, however low the limit on a value is. */
const LEAST_BYTES = 2 ** 22;
const NEWLINE = 10;

/**
 * The lines of a stream. It throws when a message passes the limit: `isEnd` says whether a line ends its message.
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
      if (size > Math.max(MESSAGE_TO_VALUE * valueBytes, LEAST_BYTES)) {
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

/** The SDK would round a number that cannot be held exactly. Undefined for what is not JSON. */
export function parseExactJson(text: string): Json | undefined {
  try {
    return parseJson(text, 'string');
  } catch (error) {
    if (error instanceof JsonError && error.reason === 'syntax') return undefined;
    throw error;
  }
}

/** Of the errors that end the reading of a stream, those that are about a limit of ours. */
export function asLimitError({ name }: McpEndpoint, error: unknown): CallError | undefined {
  if (error instanceof JsonError)
    return new CallError('limit', `A reply of the server ${name} is refused. ${error.message}`);
  return error instanceof CallError ? error : undefined;
}
