import type { LanguageModelV3, LanguageModelV3GenerateResult } from '@ai-sdk/provider';
import { estimateTokens } from '../../../engine/agent/conversation.ts';
import type { Reply } from '../../../engine/agent/messages.ts';
import type { Json } from '../../../expr/value.ts';
import type { RawOptions } from '../../../plan/format/agent.ts';
import type { HandlerContext } from '../../workers/handler-context.ts';
import type { ModelClientRequest } from '../protocol.ts';
import { explainModelError } from './failure.ts';
import { toTool } from './functions.ts';
import { wireName } from './names.ts';
import { post } from './post.ts';
import { toPrompt } from './prompt.ts';

export interface ProviderSettings {
  baseURL: string;
  apiKey: string | undefined;
  headers: Record<string, string> | undefined;
  fetch: typeof fetch;
}

export type ModelClient = (errand: ModelClientRequest, context: HandlerContext) => Promise<Reply>;

/**
 * One request, straight through the AI SDK's provider. Its `generateText` would retry, run tools and download images,
 * all behind the journal's back.
 */
export function createModelClient(
  connect: (connection: ProviderSettings, model: string) => LanguageModelV3,
  defaultUrl = '',
): ModelClient {
  // Making one builds its schemas, which costs more than a request. A release has only so many settings.
  const models = new Map<string, LanguageModelV3>();
  function modelFor({ endpoint }: ModelClientRequest, body: RawOptions['body']): LanguageModelV3 {
    const { url = defaultUrl, apiKey, headers, model } = endpoint;
    const key = JSON.stringify([endpoint, body]);
    if (!models.has(key)) models.set(key, connect({ baseURL: url, apiKey, headers, fetch: sender(body) }, model));
    return models.get(key) as LanguageModelV3;
  }

  return async (errand, { signal, log }) => {
    const { model } = errand.endpoint;
    const options: RawOptions = errand.options ?? {};
    try {
      const result = await modelFor(errand, options.body).doGenerate({
        prompt: toPrompt(errand),
        tools: errand.functions.map(toTool),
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
      return replyOf(result, errand);
    } catch (error) {
      throw explainModelError(error, errand);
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
  { content, finishReason, usage, request }: LanguageModelV3GenerateResult,
  errand: ModelClientRequest,
): Reply {
  const names = new Map(errand.functions.map(({ name }) => [wireName(name), name]));
  const text = content.map((part) => (part.type === 'text' ? part.text : '')).join('');
  const calls = content.flatMap((part) =>
    part.type === 'tool-call'
      ? { id: part.toolCallId, name: names.get(part.toolName) ?? part.toolName, arguments: part.input ?? '' }
      : [],
  );
  const { unified } = finishReason;
  // A server that counts nothing must not lift max_tokens.
  const tokens = {
    input: usage.inputTokens.total ?? estimateTokens(JSON.stringify(request?.body ?? '')),
    output: usage.outputTokens.total ?? estimateTokens(JSON.stringify(content)),
  };
  const finish = unified === 'length' ? 'cut_off' : unified === 'content-filter' ? 'refused' : 'done';
  const isPlain = content.every((part) => part.type !== 'reasoning' && !part.providerMetadata);
  return { text, calls, finish, tokens, ...(!isPlain && { echo: content as Json }) };
}
