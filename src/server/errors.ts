// The errors of the HTTP API. Each is sent as `{ "error": { "code", "message" } }`.
import type { JsonObject } from '../expr/value.ts';
import { Refusal } from '../runtime/core/refusal.ts';
import { isOpenAiPath } from './route.ts';

/** The HTTP status of each error code, and its description for the OpenAPI document. */
export const HTTP_ERRORS = {
  invalid: { status: 400, meaning: 'The request is malformed, or a value does not fit its schema.' },
  unauthorized: { status: 401, meaning: 'There is no token, or it is unknown or revoked.' },
  'bad-signature': { status: 401, meaning: "A webhook's signature is missing, wrong or too old." },
  forbidden: { status: 403, meaning: 'The token may not do this.' },
  unknown: { status: 404, meaning: 'What the request names does not exist.' },
  'wrong-method': { status: 405, meaning: 'The path takes another method.' },
  conflict: { status: 409, meaning: 'It was already decided, has already ended, or clashes with what is there.' },
  'too-large': { status: 413, meaning: 'The body, or a value in it, is over the limit.' },
  'too-many': { status: 429, meaning: 'The token has too many streams open.' },
  internal: { status: 500, meaning: "The server could not do it. The cause is in the server's log." },
  'no-reply': { status: 502, meaning: "The message's run began, but it failed, or its reply broke off." },
  stopping: { status: 503, meaning: 'The server is stopping, and did nothing.' },
  unconfigured: { status: 503, meaning: "A webhook's secret is not set." },
} as const;

export type HttpErrorCode = keyof typeof HTTP_ERRORS;

/** An error that the HTTP layer raises itself, not the runtime. The request that gets one has changed nothing. */
export class HttpError extends Error {
  readonly reason: HttpErrorCode;

  constructor(reason: HttpErrorCode, message: string) {
    super(message);
    this.reason = reason;
  }
}

/** Whether an error's message is meant for the client. Any other error is logged, and reported as `internal`. */
export function isClientFacingError(error: unknown): error is HttpError | Refusal {
  return error instanceof HttpError || error instanceof Refusal;
}

/** The JSON that reports an error at a path. OpenAI's form has two more fields. */
export function errorBody({ reason: code, message }: Pick<HttpError, 'reason' | 'message'>, path: string): JsonObject {
  const type = HTTP_ERRORS[code].status < 500 ? 'invalid_request_error' : 'server_error';
  return { error: { code, message, ...(isOpenAiPath(path) && { type, param: null }) } };
}

export const serverStoppingError = (): HttpError => new HttpError('stopping', 'The server is stopping. Try again.');
