// How calls fail: the error that is thrown, and the failures that several kinds of call share.
import type { IncomingHttpHeaders } from 'node:http';
import type { Failure } from '../../engine/outcome.ts';
import { ExpressionError } from '../../expr/error.ts';
import { showDuration } from '../../plan/duration.ts';

/**
 * A failure as a tool's caller reports it. `uncertain` means that the call may have had an effect. When it is absent,
 * the tool runner decides from the error code.
 */
export type CallFailure = Omit<Failure, 'uncertain'> & { uncertain?: boolean };

/** Whether an HTTP response proves that the server did not act on the request. */
export function isRefusal({ status, headers }: { status: number; headers: IncomingHttpHeaders }): boolean {
  return (status >= 400 && status < 500) || (status === 503 && 'retry-after' in headers);
}

/** Thrown to fail a call with a given error code. */
export class CallError extends Error {
  readonly failure: CallFailure;

  constructor(code: string, message: string, more?: Pick<CallFailure, 'data' | 'uncertain'>) {
    super(message);
    this.failure = { code, message, ...more };
  }
}

export function toCallFailure(error: unknown): CallFailure {
  if (error instanceof CallError) return error.failure;
  if (error instanceof ExpressionError) return { code: error.code, message: error.message };
  return { code: 'error', message: error instanceof Error ? error.message : String(error) };
}

export function timeoutFailure(tool: string, timeout: number): Failure {
  const limit = showDuration(timeout);
  return { code: 'timeout', message: `The tool ${tool} did not finish within ${limit}.`, uncertain: true };
}

export function sizeLimitError(what: string, maxBytes: number): CallError {
  const limit = maxBytes % 2 ** 20 === 0 ? `${maxBytes / 2 ** 20} MiB` : `${maxBytes} bytes`;
  return new CallError('limit', `${what} is larger than the limit of ${limit}.`);
}

/** Returns the text, or throws if it takes more than `maxBytes` as UTF-8. */
export function checkSize(what: string, text: string, maxBytes: number): string {
  // A character takes at most three bytes, so most texts need not be measured.
  if (text.length * 3 > maxBytes && Buffer.byteLength(text) > maxBytes) throw sizeLimitError(what, maxBytes);
  return text;
}

/** A request failed before it had a connection to send on, so it had no effect. */
export class ConnectError extends Error {}

/** Describes the network error that made a request fail. */
export function networkCause(error: Error): { message: string; isBeforeSending: boolean } {
  const outer = error.cause ?? error;
  // With several addresses to try, there is an error for each.
  const { code, message }: NodeJS.ErrnoException = outer instanceof AggregateError ? outer.errors[0] : outer;
  // In TLS 1.3, a server refuses a client for its certificate after the client has seen the handshake end.
  return { message, isBeforeSending: outer instanceof ConnectError || /^ERR_SSL_.*CERT/.test(`${code}`) };
}

/** Explains why a program could not be started. `owner` is the subject of the message, such as "The tool x". */
export function cannotStart(owner: string, program: string, error: NodeJS.ErrnoException): CallError {
  const reasons: Record<string, string> = {
    ENOENT: program.includes('/') ? 'it, or the program on its #! line, does not exist' : 'it is not on the PATH',
    EACCES: 'it is not executable',
  };
  const reason = reasons[error.code ?? ''] ?? error.message;
  return new CallError('missing_program', `${owner} cannot start ${program}: ${reason}.`);
}
