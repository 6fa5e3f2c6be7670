// What went wrong between a client and a server, in the terms of a step's error.
import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from '@modelcontextprotocol/client';
import type { Json } from '../../../../expr/value.ts';
import { CallError, type CallFailure } from '../../../calls/failure.ts';
import { networkCause } from '../../http/send.ts';
import type { McpEndpoint } from '../protocol.ts';
import { RetryLaterError } from './http.ts';
import type { McpTransport } from './transport.ts';

const UNREADABLE: unknown[] = [
  SdkErrorCode.InvalidResult,
  SdkErrorCode.UnsupportedResultType,
  SdkErrorCode.ClientHttpUnexpectedContent,
];

/** No call has been sent, so nothing is in doubt. */
export function openingFailure(endpoint: McpEndpoint, wire: McpTransport, error: unknown): CallError {
  const { code, message } = whyNotOpen(endpoint, wire, error).failure;
  return new CallError(code, message, { uncertain: false });
}

function whyNotOpen(endpoint: McpEndpoint, wire: McpTransport, error: unknown): CallError {
  const known = error instanceof CallError ? error : wire.closeReason;
  if (known) return known;
  const { name, argv } = endpoint;
  const advice = `See servers.${name} in tenon.yaml.`;
  if (error instanceof SdkHttpError) {
    return new CallError(`http_${error.status}`, `The server ${name} gave status ${error.status}. ${advice}`);
  }
  const { message } = rootOf(error);
  const isDeaf = error instanceof ProtocolError || (error as SdkError).code === SdkErrorCode.RequestTimeout;
  if (wire.exit && !isDeaf) return new CallError('unreachable', `The server ${name} did not start: it ${wire.exit}`);
  const what = argv ? 'does not speak MCP' : 'cannot be reached';
  return new CallError('unreachable', `The server ${name} ${what}: ${message.replace(/\.$/, '')}. ${advice}`);
}

export function callFailure({ name }: McpEndpoint, wire: McpTransport, error: unknown): CallFailure {
  const server = `The server ${name}`;
  if (error instanceof ProtocolError) {
    const data = { code: error.code, ...(error.data !== undefined && { data: error.data as Json }) };
    return { code: 'mcp_error', message: `${server} gave an error: ${error.message}`, data };
  }
  if (error instanceof SdkHttpError) {
    const { status } = error;
    const failure = { code: `http_${status}`, message: `${server} gave status ${status}.` };
    if (wire.isRedirected) return { ...failure, uncertain: true };
    return error instanceof RetryLaterError ? { ...failure, uncertain: false } : failure;
  }
  if (wire.closeReason) return { ...wire.closeReason.failure, uncertain: true };
  if (wire.exit) return { code: 'connection_lost', message: `${server} ${wire.exit}`, uncertain: true };
  if (error instanceof SyntaxError || UNREADABLE.includes((error as SdkError).code)) {
    return { code: 'invalid_output', message: `${server} gave a reply that is no result of MCP.`, uncertain: true };
  }
  const { message, isBeforeSending } = networkCause(error as Error);
  if (isBeforeSending) return { code: 'unreachable', message: `${server} cannot be reached: ${message}` };
  return { code: 'connection_lost', message: `${server} lost its connection: ${message}`, uncertain: true };
}

/** The SDK wraps what went wrong while it asked for the server's revision. */
function rootOf(error: unknown): { message: string } {
  const inner = error instanceof SdkError ? (error.cause ?? (error.data as { cause?: unknown })?.cause) : undefined;
  return networkCause((inner instanceof Error ? inner : error) as Error);
}
