// What every provider's client does for one request: builds it, sends it, and checks that the reply is whole.
import { hash } from 'node:crypto';
import type { Reply } from '../../../engine/agent/messages.ts';
import { estimateTokens } from '../../../engine/agent/transcript.ts';
import type { JsonObject } from '../../../expr/value.ts';
import type { ClientContext } from '../../workers/protocol.ts';
import { mergeBodies } from '../options.ts';
import type { ModelClientRequest } from '../runner.ts';
import { AnswerText } from './answer-text.ts';
import { brokenReply, explainFailure, ProviderError, silentCut } from './failure.ts';
import type { ReplyReader, WireFormat } from './format.ts';
import { shortId, wireName } from './functions.ts';
import { post } from './post.ts';
import { Prompt, REASONING } from './prompt.ts';

export type ModelClient = (
  request: ModelClientRequest,
  context: Pick<ClientContext, 'signal' | 'log' | 'sendText'>,
) => Promise<Reply>;

/** One model at one address, and what its replies have shown about it. */
interface Endpoint {
  /** Marks the reasoning that this model gave, so that no other model is sent it. */
  id: string;
  url: URL;
  headers: Record<string, string>;
  /** The parts of a request that it has refused, and that later requests leave out. */
  refused: Set<string>;
  /** Its chat template opens `<think>` itself, so a reply starts with reasoning and has only the closing tag. */
  startsInReasoning: boolean;
  logged: Set<string>;
}

/** Creates a client. It never retries a failure: the engine does, so that the journal records each attempt. */
export function createModelClient(format: WireFormat): ModelClient {
  // A release has few different settings.
  const endpoints = new Map<string, Endpoint>();

  return async (request, context) => {
    const key = JSON.stringify([request.model, request.endpoint]);
    const endpoint = endpoints.get(key) ?? endpointOf(format, request);
    endpoints.set(key, endpoint);
    const prompt = new Prompt(request, endpoint.id, endpoint.refused);
    let failed: { body: string; error: unknown } | undefined;
    for (;;) {
      const text = new AnswerText(context.sendText, endpoint.startsInReasoning);
      const { fields, reader } = format.prepare(prompt, text);
      const body = bodyText(fields, request.options?.body as JsonObject | undefined);
      // The refused field is the user's own, from `options.body`.
      if (body === failed?.body) throw explainFailure(failed.error, request, endpoint.url);
      try {
        const { url, headers } = endpoint;
        await post({ url, headers, body, idleTimeout: request.idleTimeout, signal: context.signal }, reader);
        remember(endpoint, prompt, context);
        return replyOf(reader, text, prompt, endpoint, body);
      } catch (error) {
        const isRefusal = error instanceof ProviderError && error.isInvalidRequest && !reader.hasBegun;
        if (!isRefusal || !prompt.leaveOut(error.naming)) throw explainFailure(error, request, endpoint.url, reader);
        failed = { body, error };
      }
    }
  };
}

function endpointOf(format: WireFormat, { model: name, endpoint }: ModelClientRequest): Endpoint {
  const url = new URL(endpoint.url ?? format.defaultUrl ?? '');
  const base = url.pathname.replace(/\/+(chat\/completions|responses|messages)?\/*$/, '');
  url.pathname = format.path(base, url, endpoint.model);
  for (const [key, value] of Object.entries(format.query ?? {})) url.searchParams.set(key, value);
  const given = Object.entries(endpoint.headers ?? {}).map(([key, value]) => [key.toLowerCase(), value]);
  return {
    id: hash('sha256', JSON.stringify([name, endpoint.model, url.origin, url.pathname])).slice(0, 12),
    url,
    headers: {
      'content-type': 'application/json',
      // Compression would hold a stream's events back. A reply that is compressed all the same is understood.
      'accept-encoding': 'identity',
      ...format.headers,
      ...(endpoint.apiKey && format.authorization(endpoint.apiKey, url)),
      ...Object.fromEntries(given),
    },
    refused: new Set(),
    startsInReasoning: false,
    logged: new Set(),
  };
}

/** Matches an escaped backslash, or the escape that `JSON.stringify` writes for half of a surrogate pair. */
const LONE_SURROGATE = /\\(?:\\|ud[89a-f][\da-f]{2})/g;

function bodyText(fields: object, extra: JsonObject | undefined): string {
  const text = JSON.stringify(extra ? mergeBodies(fields as JsonObject, extra, 'remove nulls') : fields);
  // A text that was cut inside an emoji is not Unicode, and providers refuse the whole request.
  return text.includes('\\ud') ? text.replace(LONE_SURROGATE, (found) => (found.length > 2 ? '\ufffd' : found)) : text;
}

/** Keeps what an accepted request has shown, and says once which of the user's options have no effect. */
function remember({ refused, logged }: Endpoint, prompt: Prompt, { log }: Pick<ClientContext, 'log'>): void {
  // Refused reasoning says something about one conversation only.
  for (const part of prompt.refused) if (part !== REASONING) refused.add(part);
  for (const option of prompt.ignoredOptions) {
    if (!logged.has(option)) log(`${prompt.model} does not take ${option}, so it is left out.`);
    logged.add(option);
  }
}

function replyOf(reader: ReplyReader, answer: AnswerText, prompt: Prompt, endpoint: Endpoint, body: string): Reply {
  const { request } = prompt;
  const { finish, reason, tokens: counted } = reader;
  if (finish === undefined || finish === 'overflow') throw brokenReply(reason, finish === 'overflow');
  const cut = counted && request.endpoint.url !== undefined && silentCut(counted.input, prompt.texts());
  if (cut) throw cut;
  const text = answer.end(finish === 'done');
  endpoint.startsInReasoning = answer.startedInReasoning;
  if (text === undefined) throw brokenReply('its reasoning was taken for the answer, as it had no opening <think>');

  const result = reader.result();
  const calls = result.calls.map(({ id, name, arguments: given }, index) => ({
    id: id || shortId(`${request.messages.length} ${index}`),
    name: request.functions.find((spec) => wireName(spec.name) === name)?.name ?? name,
    arguments: /^\s*(null\s*)?$/.test(given) ? '{}' : given,
  }));
  // If a server reports no usage, the tokens are estimated, so that budgets still apply.
  const tokens = counted ?? { input: estimateTokens(body), output: estimateTokens(answer.raw + JSON.stringify(calls)) };
  return { text, calls, finish, tokens, ...(result.echo && { echo: { by: endpoint.id, data: result.echo } }) } as Reply;
}
