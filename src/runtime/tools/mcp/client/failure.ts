// Turns the errors of the MCP SDK and of the transports into a step's error code and message.
import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from '@modelcontextprotocol/client';
import type { Json } from '../../../../expr/value.ts';
import { CallError, type CallFailure, networkCause } from '../../../calls/failure.ts';
import type { McpEndpoint } from '../protocol.ts';
import { RetryLaterError } from './http.ts';
import type { McpTransport } from './transport.ts';

const UNREADABLE: unknown[] = [
  SdkErrorCode.InvalidResult,
  SdkErrorCode.UnsupportedResultType,
  SdkErrorCode.ClientHttpUnexpectedContent,
];

/** Describes a failure to connect. No call has been sent yet, so the failure is never uncertain. */
export function openingFailure(endpoint: McpEndpoint, transport: McpTransport, error: unknown): CallError {
  const { code, message } = explainOpeningError(endpoint, transport, error).failure;
  return new CallError(code, message, { uncertain: false });
}

function explainOpeningError(endpoint: McpEndpoint, transport: McpTransport, error: unknown): CallError {
  const known = error instanceof CallError ? error : transport.closeReason;
  if (known) return known;
  const { name, argv } = endpoint;
  const advice = `See servers.${name} in tenon.yaml.`;
  if (error instanceof SdkHttpError) {
    return new CallError(`http_${error.status}`, `The server ${name} gave status ${error.status}. ${advice}`);
  }
  const { message } = rootCause(error);
  const isNotMcp = error instanceof ProtocolError || (error as SdkError).code === SdkErrorCode.RequestTimeout;
  if (transport.exit && !isNotMcp)
    return new CallError('unreachable', `The server ${name} did not start: it ${transport.exit}`);
  const what = argv ? 'does not speak MCP' : 'cannot be reached';
  return new CallError('unreachable', `The server ${name} ${what}: ${message.replace(/\.$/, '')}. ${advice}`);
}

export function callFailure({ name }: McpEndpoint, transport: McpTransport, error: unknown): CallFailure {
  const server = `The server ${name}`;
  if (error instanceof ProtocolError) {
    const data = { code: error.code, ...(error.data !== undefined && { data: error.data as Json }) };
    return { code: 'mcp_error', message: `${server} gave an error: ${error.message}`, data };
  }
  if (error instanceof SdkHttpError) {
    const { status } = error;
    const failure = { code: `http_${status}`, message: `${server} gave status ${status}.` };
    if (transport.isRedirected) return { ...failure, uncertain: true };
    return error instanceof RetryLaterError ? { ...failure, uncertain: false } : failure;
  }
  if (transport.closeReason) return { ...transport.closeReason.failure, uncertain: true };
  if (transport.exit) return { code: 'connection_lost', message: `${server} ${transport.exit}`, uncertain: true };
  if (error instanceof SyntaxError || UNREADABLE.includes((error as SdkError).code)) {
    return { code: 'invalid_output', message: `${server} gave a reply that is no result of MCP.`, uncertain: true };
  }
  const { message, isBeforeSending } = networkCause(error as Error);
  if (isBeforeSending) return { code: 'unreachable', message: `${server} cannot be reached: ${message}` };
  return { code: 'connection_lost', message: `${server} lost its connection: ${message}`, uncertain: true };
}

/** The SDK wraps errors that happen while it asks for the server's protocol version. */
function rootCause(error: unknown): { message: string } {
  const inner = error instanceof SdkError ? (error.cause ?? (error.data as { cause?: unknown })?.cause) : undefined;
  return networkCause((inner instanceof Error ? inner : error) as Error);
}
