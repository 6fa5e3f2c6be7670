import { APICallError } from '@ai-sdk/provider';
import type { JsonObject } from '../../../expr/value.ts';
import type { ModelClientRequest } from '../runner.ts';

/** Thrown as a handler's error is, with the step's error code. */
export class ModelError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly data?: JsonObject,
  ) {
    super(message);
    // A stack trace of the client is of no use to the author of a catalog.
    this.stack = undefined;
  }
}

const QUOTED_CHARACTERS = 1_000;

/** Statuses that both providers' docs say to try again. 529 is Anthropic's "overloaded". */
const isTransient = (status: number): boolean => status === 408 || status === 409 || status >= 500;
/** Matches a 429 that waiting will not fix. */
const OUT_OF_CREDIT = /insufficient_quota/;

/** Says what went wrong, and which setting is the likely cause. */
export function explainModelError(error: unknown, { model }: ModelClientRequest): unknown {
  if (error instanceof ModelError || !(error instanceof Error) || error.name.match(/^(Abort|Timeout)Error$/))
    return error;
  const setting = (key: string): string => `models.${model}.${key} in tenon.yaml`;
  // Cut between words, since half a secret would not be scrubbed.
  const { message } = error;
  const cause = message.length > QUOTED_CHARACTERS ? message.slice(0, QUOTED_CHARACTERS).replace(/\S*$/, '…') : message;
  if (!APICallError.isInstance(error)) return new ModelError('model_error', `The model ${model} failed: ${cause}`);

  const { statusCode: status, url, responseBody = '' } = error;
  const { origin } = new URL(url);
  if (status === undefined) {
    return new ModelError('model_unavailable', `${origin} could not be reached. Check ${setting('url')}. ${cause}`);
  }
  const lead = `The model ${model} at ${origin} gave status ${status}: ${cause}`;
  const data = { status, ...retryAfter(error.responseHeaders ?? {}) };
  if (status === 429 && !OUT_OF_CREDIT.test(responseBody)) return new ModelError('rate_limited', lead, data);
  if (isTransient(status)) return new ModelError('model_unavailable', lead, data);
  if (status === 401 || status === 403)
    return new ModelError('model_error', `${lead}\nCheck ${setting('api_key')}.`, data);
  const hint = status < 400 || status === 404 ? `\nCheck ${setting('url')} and ${setting('model')}.` : '';
  return new ModelError('model_error', lead + hint, data);
}

/** `Retry-After` holds seconds or a date. OpenAI and Azure add milliseconds. */
function retryAfter(headers: Record<string, string>): JsonObject {
  const after = headers['retry-after'] ?? '';
  const pause = [
    Number.parseFloat(headers['retry-after-ms'] ?? ''),
    /^[\d.]+$/.test(after) ? Number(after) * 1_000 : Date.parse(after) - Date.now(),
  ].find(Number.isFinite);
  return pause === undefined ? {} : { retry_after: Math.max(0, Math.ceil(pause)) };
}
