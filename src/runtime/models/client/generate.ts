import type { LanguageModelV3, LanguageModelV3GenerateResult } from '@ai-sdk/provider';
import { estimateTokens } from '../../../engine/agent/conversation.ts';
import type { Reply } from '../../../engine/agent/messages.ts';
import type { Json } from '../../../expr/value.ts';
import type { RawOptions } from '../../../plan/format/agent.ts';
import type { HandlerContext } from '../../workers/handler-context.ts';
import type { ModelClientRequest } from '../runner.ts';
import { explainModelError } from './failure.ts';
import { toTool, wireName } from './functions.ts';
import { post } from './post.ts';
import { toPrompt } from './prompt.ts';

export interface ProviderSettings {
  baseURL: string;
  apiKey: string | undefined;
  headers: Record<string, string> | undefined;
  fetch: typeof fetch;
}

export type ModelClient = (request: ModelClientRequest, context: HandlerContext) => Promise<Reply>;

/**
 * Creates a client that makes one request through an AI SDK provider. The SDK's `generateText` is not used because it
 * would retry, run tools and download images without the journal recording any of it.
 */
export function createModelClient(
  connect: (connection: ProviderSettings, model: string) => LanguageModelV3,
  defaultUrl = '',
): ModelClient {
  // Models are cached because creating one costs more than a request. A release has few different settings.
  const models = new Map<string, LanguageModelV3>();
  function modelFor({ endpoint }: ModelClientRequest, body: RawOptions['body']): LanguageModelV3 {
    const { url = defaultUrl, apiKey, headers, model } = endpoint;
    const key = JSON.stringify([endpoint, body]);
    if (!models.has(key)) models.set(key, connect({ baseURL: url, apiKey, headers, fetch: sender(body) }, model));
    return models.get(key) as LanguageModelV3;
  }

  return async (request, { signal, log }) => {
    const { model } = request.endpoint;
    const options: RawOptions = request.options ?? {};
    try {
      const result = await modelFor(request, options.body).doGenerate({
        prompt: toPrompt(request),
        tools: request.functions.map(toTool),
        temperature: options.temperature,
        topP: options.top_p,
        topK: options.top_k,
        seed: options.seed,
        stopSequences: options.stop,
        presencePenalty: options.presence_penalty,
        frequencyPenalty: options.frequency_penalty,
        maxOutputTokens: options.max_output_tokens,
        abortSignal: signal,
      });
      for (const warning of result.warnings) {
        if (warning.type === 'unsupported') log(warning.details ?? `${model} does not take ${warning.feature}.`);
      }
      return replyOf(result, request);
    } catch (error) {
      throw explainModelError(error, request);
    }
  };
}

function sender(extra: RawOptions['body']): typeof fetch {
  return (url, init) => {
    const body = extra ? JSON.stringify({ ...JSON.parse(init?.body as string), ...extra }) : init?.body;
    return post(String(url), body as string, init);
  };
}

function replyOf(
  { content, finishReason, usage, request: sent }: LanguageModelV3GenerateResult,
  request: ModelClientRequest,
): Reply {
  const names = new Map(request.functions.map(({ name }) => [wireName(name), name]));
  const text = content.map((part) => (part.type === 'text' ? part.text : '')).join('');
  const calls = content.flatMap((part) =>
    part.type === 'tool-call'
      ? { id: part.toolCallId, name: names.get(part.toolName) ?? part.toolName, arguments: part.input ?? '' }
      : [],
  );
  const { unified } = finishReason;
  // If a server reports no usage, the tokens are estimated, so that max_tokens still applies.
  const tokens = {
    input: usage.inputTokens.total ?? estimateTokens(JSON.stringify(sent?.body ?? '')),
    output: usage.outputTokens.total ?? estimateTokens(JSON.stringify(content)),
  };
  const finish = unified === 'length' ? 'cut_off' : unified === 'content-filter' ? 'refused' : 'done';
  const isPlain = content.every((part) => part.type !== 'reasoning' && !part.providerMetadata);
  return { text, calls, finish, tokens, ...(!isPlain && { echo: content as Json }) };
}
