// Gemini's own API, `generateContent`.
import type * as Api from '@google/genai';
import type { ToolCall } from '../../../engine/agent/messages.ts';
import { isObject } from '../../../expr/value.ts';
import { finishTable, ReplyReader, type WireFormat } from '../client/format.ts';
import { wireFunction, wireName } from '../client/functions.ts';
import { BOUNDS, closedSchema } from '../client/output-schema.ts';
import { argumentsObject, NO_ANSWER, type Part, type Prompt, type Turn, withReminder } from '../client/prompt.ts';

/** The reply's parts in their order, with their signatures. A call has only its id, as the reply itself has the rest. */
type Echo = Api.Part[];

const SAMPLING = {
  temperature: 'temperature',
  top_p: 'topP',
  top_k: 'topK',
  seed: 'seed',
  stop: 'stopSequences',
  presence_penalty: 'presencePenalty',
  frequency_penalty: 'frequencyPenalty',
};

/** Gemini 3 refuses a call without a signature. This is Google's value for one that another model made. */
const UNSIGNED = 'skip_thought_signature_validator';

export const google: WireFormat = {
  defaultUrl: 'https://generativelanguage.googleapis.com/v1beta',
  path(given, _url, model) {
    const base = given.replace(/\/models(\/[^/]+:\w+)?$/, '');
    const version = base !== given || /\/(v\d\w*|publishers\/[^/]+)$/.test(base) ? '' : '/v1beta';
    return `${base}${version}/${/^(models|tunedModels)\//.test(model) ? '' : 'models/'}${model}:streamGenerateContent`;
  },
  query: { alt: 'sse' },
  authorization: (apiKey) => ({ 'x-goog-api-key': apiKey }),
  prepare(prompt, text) {
    const { system, options } = prompt;
    const declarations = prompt.request.functions.map((spec): Api.FunctionDeclaration => {
      const { parameters, ...named } = wireFunction(spec);
      return { ...named, parametersJsonSchema: parameters };
    });
    const generationConfig: Api.GenerationConfig = {
      ...prompt.sampling(SAMPLING),
      maxOutputTokens: options.max_output_tokens,
      ...answerFormat(prompt),
    };
    const fields = {
      ...(system && { systemInstruction: { parts: [{ text: system }] } }),
      contents: prompt.turns<Echo>().map((turn, at, all) => toContent(turn, all[at - 1], prompt.model)),
      ...(declarations.length > 0 && { tools: [{ functionDeclarations: declarations }] }),
      generationConfig,
    };
    return { fields, reader: new ContentReader(text) };
  },
};

/** Only some of Gemini's models take a schema together with functions. */
function answerFormat(prompt: Prompt): Api.GenerationConfig {
  const own = prompt.options.body?.generationConfig;
  const hasOwn = isObject(own) && (own.responseMimeType || own.responseSchema || own.responseJsonSchema);
  const output = prompt.request.functions.length === 0 && !hasOwn && prompt.output;
  if (!output) return {};
  return { responseMimeType: 'application/json', responseJsonSchema: closedSchema(output, BOUNDS)?.schema ?? output };
}

function toContent(turn: Turn<Echo>, before: Turn<Echo> | undefined, model: string): Api.Content {
  if (turn.role === 'user') return { role: 'user', parts: turn.parts.map(toPart) };
  if (turn.role === 'tool') {
    // A result has an id only if Gemini gave its call one.
    const calls = (before?.role === 'model' && before.echo?.filter((part) => part.functionCall)) || [];
    const parts = turn.results.map(({ name, text, isError }, at, all) => {
      const content = at === all.length - 1 ? withReminder(text, turn.reminder) : text;
      const response = isError ? { error: content } : { output: content };
      return { functionResponse: { id: calls[at]?.functionCall?.id, name: wireName(name), response } };
    });
    return { role: 'user', parts };
  }
  const calls = turn.calls.map((call) => ({ name: wireName(call.name), args: argumentsObject(call) ?? {} }));
  if (turn.echo) {
    const parts = turn.echo.map((part) =>
      part.functionCall ? { ...part, functionCall: { ...part.functionCall, ...calls.shift() } } : part,
    );
    return { role: 'model', parts };
  }
  const text = turn.text.trim() ? turn.text : calls.length === 0 && NO_ANSWER;
  const thoughtSignature = /gemini-[12]\b/.test(model) ? undefined : UNSIGNED;
  const parts = calls.map((functionCall, at) => (at === 0 ? { functionCall, thoughtSignature } : { functionCall }));
  return { role: 'model', parts: text ? [{ text }, ...parts] : parts };
}

function toPart(part: Part): Api.Part {
  if ('text' in part) return { text: part.text || '(empty)' };
  if (part.inline) return { inlineData: { mimeType: part.inline.mediaType, data: part.inline.data } };
  // Gemini wants to be told the type, and only the URL can tell it.
  const kind = /\.(png|webp|gif|heic|heif)$/i.exec(new URL(part.url).pathname)?.[1]?.toLowerCase() ?? 'jpeg';
  return { fileData: { mimeType: `image/${kind}`, fileUri: part.url } };
}

const FINISHES = finishTable({
  done: 'stop',
  cut_off: 'max_tokens',
  refused: 'safety recitation language blocklist prohibited_content spii image_safety image_prohibited_content',
});

class ContentReader extends ReplyReader<Api.GenerateContentResponse, Api.GenerateContentResponse> {
  readonly #parts: Api.Part[] = [];

  readEvent({ candidates, promptFeedback, usageMetadata: usage }: Api.GenerateContentResponse): void {
    const candidate = candidates?.find(({ index }) => !index);
    for (const part of candidate?.content?.parts ?? []) this.#readPart(part);
    if (candidate?.finishReason) this.setFinish(candidate.finishReason, FINISHES, candidate.finishMessage);
    if (promptFeedback?.blockReason) this.finish = 'refused';
    if (this.finish === 'refused' && this.text.raw === '') {
      const { blockReasonMessage, blockReason } = promptFeedback ?? {};
      this.text.add(blockReasonMessage ?? blockReason ?? candidate?.finishMessage ?? candidate?.finishReason ?? '');
    }
    if (!usage?.promptTokenCount) return;
    const input = usage.promptTokenCount + (usage.toolUsePromptTokenCount ?? 0);
    const output = (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0);
    this.setTokens(input, output, usage.cachedContentTokenCount);
  }

  /** A body is one such response, or a list of them. */
  readBody(body: Api.GenerateContentResponse): boolean {
    this.readEvent(body);
    return Boolean(body.candidates ?? body.promptFeedback ?? body.usageMetadata);
  }

  result(): { calls: ToolCall[]; echo?: Echo } {
    const parts = this.#parts;
    const calls = parts.flatMap(({ functionCall: call }) =>
      call ? { id: call.id ?? '', name: call.name ?? '', arguments: JSON.stringify(call.args ?? {}) } : [],
    );
    if (!parts.some((part) => part.thoughtSignature || part.functionCall?.id)) return { calls };
    const echo = parts.map((part) =>
      part.functionCall ? { ...part, functionCall: { id: part.functionCall.id } } : part,
    );
    return { calls, echo };
  }

  /** Pieces of text are joined, but a part with a signature must go back as it came. */
  #readPart(part: Api.Part): void {
    if (part.text && !part.thought) this.text.add(part.text);
    const last = this.#parts.at(-1);
    if (part.text === undefined || part.thoughtSignature) this.#parts.push(part);
    else if (last?.text !== undefined && !last.thoughtSignature && last.thought === part.thought)
      last.text += part.text;
    else if (part.text !== '') this.#parts.push(part);
  }
}
