// Turns whatever went wrong with a request into an error code, the provider's own words, and the setting to check.
import type { IncomingHttpHeaders } from 'node:http';
import { CONTEXT_OVERFLOW, type ModelFailureData } from '../../../engine/agent/messages.ts';
import { estimateTokens } from '../../../engine/agent/transcript.ts';
import { isObject, type Json, type JsonObject } from '../../../expr/value.ts';
import { showDuration } from '../../../plan/duration.ts';
import { CallError } from '../../calls/failure.ts';
import type { Reply as HttpReply } from '../../network/send.ts';
import type { ModelClientRequest } from '../runner.ts';
import type { ReplyReader } from './format.ts';

/** Thrown as a handler's error is, with the step's error code. */
export class ModelError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly data?: ModelFailureData,
  ) {
    super(message);
    // A stack trace of the client is of no use to the author of a catalog.
    this.stack = undefined;
  }
}

/** The connection failed, fell silent or gave too much. */
export class TransportError extends Error {
  constructor(
    readonly kind: 'unreachable' | 'lost' | 'silence' | 'too large',
    message = '',
  ) {
    super(message);
  }
}

/** A reply that must not be taken for an answer. Its message completes a sentence that starts with the model. */
class ReplyError extends ModelError {}

export function brokenReply(reason: string | undefined, isOverflow = false): Error {
  const message = `gave no whole reply: ${reason ?? 'it ended without a finish reason'}.`;
  return new ReplyError(isOverflow ? CONTEXT_OVERFLOW : 'model_unavailable', message);
}

/** A lower count than this may leave out the input that the server had cached. */
const SMALLEST_CONTEXT = 256;
const LEAST_TOKENS_A_WORD = 0.9;

/** Ollama drops the start of a request that does not fit, and only its count of the input shows that. */
export function silentCut(counted: number, texts: Iterable<string>): Error | undefined {
  if (counted < SMALLEST_CONTEXT) return undefined;
  const all = [...texts];
  const words = all.reduce((sum, text) => sum + countWords(text), 0);
  if (counted >= words * LEAST_TOKENS_A_WORD) return undefined;
  const message = `read only ${counted} tokens of a request of ${words} words, so its server has cut the request to fit its context. In Ollama, raise OLLAMA_CONTEXT_LENGTH.`;
  const needed = Math.max(words, estimateTokens(all.join('')));
  return new ReplyError(CONTEXT_OVERFLOW, message, { context_tokens: counted, request_tokens: needed });
}

const WORD = /[\p{L}\p{M}\p{N}']+/gu;

function countWords(text: string): number {
  let count = 0;
  while (WORD.test(text)) count++;
  return count;
}

/** The error that a body or an event holds, wherever its provider puts it. */
export function errorIn(body: Json | undefined): Json | undefined {
  if (!isObject(body)) return undefined;
  const [choice] = Array.isArray(body.choices) ? body.choices : [];
  const inner = choice ?? body.response;
  return body.error || (isObject(inner) && inner.error) || (isErrorItself(body) ? body : undefined);
}

function isErrorItself({ type, object }: JsonObject): boolean {
  return type === 'error' || object === 'error';
}

const OVERFLOW =
  /context[_ ](length|size|window|limit)|(prompt|input) is too long|maximum prompt length|input token count.*exceeds|reduce the length of the (messages|prompt)|exceeded model token limit/i;
/** Matches a 429 that waiting will not fix. */
const OUT_OF_CREDIT = /insufficient_quota|spend_limit/;
/** Groq gives status 400 when its model wrote a call that it cannot parse. Another try may well succeed. */
const BAD_GENERATION = /tool_use_failed|output_parse_failed/;

/** An error that the provider sent, under any status. */
export class ProviderError extends Error {
  /** The status of the response. */
  readonly status: number;
  /** The status that the error stands for. It differs from `status` if the error came in a successful response. */
  readonly meantStatus: number;
  /** The message with the error's type, code and parameter. */
  readonly naming: string;
  readonly retryAfter: number | undefined;
  readonly fields: JsonObject;

  constructor({ status: statusCode, statusText, headers }: HttpReply, body: Json, mark?: 'is error') {
    const found = errorIn(body);
    const error = found ?? (Array.isArray(body) ? body[0] : body) ?? '';
    super(wordsOf(typeof error === 'string' && isObject(body) ? body : error).trim() || statusText);
    this.fields = isObject(error) ? error : isObject(body) ? body : {};
    const { type, code, status, param } = this.fields;
    this.naming = [this.message, type, code, status, param].filter((part) => typeof part === 'string').join(' ');
    this.status = statusCode;
    const isError = found !== undefined || mark !== undefined;
    this.meantStatus = statusCode < 300 ? (statusIn(this.fields, this.naming) ?? (isError ? 500 : 200)) : statusCode;
    this.retryAfter = waitInHeaders(headers) ?? waitInBody(this.fields, this.message);
  }

  get isOverflow(): boolean {
    return this.meantStatus === 413 || (![401, 403, 429].includes(this.meantStatus) && OVERFLOW.test(this.naming));
  }

  get isInvalidRequest(): boolean {
    return (this.meantStatus === 400 || this.meantStatus === 422) && !this.isOverflow;
  }
}

function wordsOf(error: Json | undefined): string {
  if (typeof error === 'string') return error;
  if (Array.isArray(error)) return error.map(wordsOf).join(' ');
  if (!isObject(error)) return '';
  // A server written with FastAPI lists each field at fault, along with the whole value that it was given.
  if (Array.isArray(error.loc)) return `${error.loc.join('.')}: ${wordsOf(error.msg)}`;
  // OpenRouter keeps the words of the provider behind it under `metadata`.
  const behind = isObject(error.metadata) ? error.metadata.raw : undefined;
  const words = [error.error, error.message ?? error.detail ?? error.msg, behind].map(wordsOf).filter(Boolean);
  return words.length > 0 ? words.join(': ') : JSON.stringify(error);
}

function statusIn({ code, status, status_code }: JsonObject, naming: string): number | undefined {
  const stated = [code, status, status_code].map(Number).find((number) => number >= 400 && number < 600);
  if (stated) return stated;
  if (/rate.?limit|too many requests|RESOURCE_EXHAUSTED|insufficient_quota/i.test(naming)) return 429;
  if (/authentication|permission|api.key/i.test(naming)) return 401;
  if (/overloaded|server_error|unavailable/i.test(naming)) return 503;
  return /\binvalid_|_policy|not_found|billing/.test(naming) ? 400 : undefined;
}

/** `Retry-After` holds seconds or a date. OpenAI and Azure add milliseconds. */
function waitInHeaders(headers: IncomingHttpHeaders): number | undefined {
  const after = headers['retry-after'] ?? '';
  return [
    Number.parseFloat(String(headers['retry-after-ms'])),
    /^[\d.]+$/.test(after) ? Number(after) * 1_000 : Date.parse(after) - Date.now(),
  ].find(Number.isFinite);
}

const WAIT = /(?:try again|retry) (?:in|after) ((?:[\d.]+ ?(?:ms|milli|[hms]))+)/i;
const UNITS: Record<string, number> = { ms: 1, milli: 1, s: 1_000, m: 60_000, h: 3_600_000 };

/** Google gives a `retryDelay` among the error's details. Others write "try again in 1m2.5s". */
function waitInBody({ details, retry_after: seconds }: JsonObject, message: string): number | undefined {
  if (typeof seconds === 'number') return seconds * 1_000;
  const stated = [details].flat().find((detail) => isObject(detail) && detail.retryDelay) as JsonObject | undefined;
  const text = stated ? String(stated.retryDelay) : (WAIT.exec(message)?.[1] ?? '');
  const parts = [...text.toLowerCase().matchAll(/([\d.]+) ?(ms|milli|[hms])/g)];
  const total = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNITS[unit] ?? 0), 0);
  return total > 0 ? total : undefined;
}

/** Providers name the two sizes in either order, and the request is the larger. llama.cpp gives them as fields. */
function overflowSizes({ fields, message }: ProviderError): ModelFailureData {
  // Such a message also has the room that was asked for the reply, so it is unclear which number is which.
  const text = /max_(completion_)?tokens/.test(message) ? '' : message.replace(/(?<=\d),(?=\d{3})/g, '');
  const numbers = fields.n_ctx ? [fields.n_ctx, fields.n_prompt_tokens] : text.match(/(?<![\w.-])\d{3,}(?![\w-])/g);
  const [first, second] = (numbers ?? []).map(Number);
  if (!first || !second) return {};
  return { context_tokens: Math.min(first, second), request_tokens: Math.max(first, second) };
}

const QUOTED_CHARACTERS = 1_000;

/** Cuts between words, since half a secret would not be scrubbed. */
function quoted(message: string): string {
  return message.length > QUOTED_CHARACTERS ? message.slice(0, QUOTED_CHARACTERS).replace(/\S*$/, '…') : message;
}

/** Returns the error to throw for a request that failed. An abort is passed on as it is. */
export function explainFailure(error: unknown, request: ModelClientRequest, url: URL, reader?: ReplyReader): unknown {
  if (!(error instanceof Error) || error instanceof DOMException) return error;
  const setting = (key: string): string => `models.${request.model}.${key}`;
  const model = `The model ${request.model} at ${url.origin}`;
  const cause = quoted(error.message);
  const progress: ModelFailureData = { ...(reader?.hasBegun && { partial: true }), tokens: reader?.tokens };
  const fail = (code: string, message: string, data?: ModelFailureData): ModelError =>
    new ModelError(code, message, { ...progress, ...data });

  if (error instanceof CallError) return fail(error.failure.code, cause);
  if (error instanceof ReplyError) return fail(error.code, `${model} ${cause}`, error.data);
  if (error instanceof TransportError) {
    if (error.kind === 'too large') return fail('limit', `${model} gave a reply that is too large.`);
    if (error.kind === 'lost') return fail('model_unavailable', `${model} lost its connection: ${cause}`);
    if (error.kind === 'silence') {
      const limit = showDuration(request.idleTimeout);
      return fail('timeout', `${model} sent nothing for ${limit}, which is ${setting('timeout')}.`);
    }
    const advice = `Check ${setting('url')} in tenon.yaml.`;
    return fail('model_unavailable', `${url.origin} could not be reached. ${advice} ${cause}`);
  }
  if (!(error instanceof ProviderError)) return fail('model_error', `${model} failed: ${cause}`);

  const { status, meantStatus: meant, naming, retryAfter } = error;
  const what = status >= 300 ? `status ${status}` : meant >= 400 ? 'an error' : 'something that is not a reply';
  const lead = `${model} gave ${what}: ${cause}`;
  const data = { status: meant, retry_after: retryAfter && Math.max(0, Math.ceil(retryAfter)) };
  if (error.isOverflow) return fail(CONTEXT_OVERFLOW, lead, { status: meant, ...overflowSizes(error) });
  if (meant === 429 && !OUT_OF_CREDIT.test(naming)) return fail('rate_limited', lead, data);
  // These are the statuses that providers say to try again. 529 is Anthropic's "overloaded".
  const isTransient = meant === 408 || meant === 409 || meant >= 500 || BAD_GENERATION.test(naming);
  if (isTransient) return fail('model_unavailable', lead, data);
  const suspects = suspectSettings(error).map(setting).join(' and ');
  return fail('model_error', suspects ? `${lead}\nCheck ${suspects} in tenon.yaml.` : lead, data);
}

function suspectSettings({ meantStatus: status, naming }: ProviderError): string[] {
  if (status === 401 || status === 403 || /API key/i.test(naming)) return ['api_key'];
  // OpenAI says so of a model that its older API does not serve.
  if (naming.includes('v1/responses')) return ['provider'];
  return status < 400 || status === 404 || status === 405 ? ['url', 'model'] : [];
}
