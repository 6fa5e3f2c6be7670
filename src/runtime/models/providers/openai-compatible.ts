// OpenAI's Chat Completions format, as other providers, gateways and local servers speak it.
import type * as Api from 'openai/resources/chat/completions';
import type { CompletionUsage } from 'openai/resources/completions';
import type { ToolCall } from '../../../engine/agent/messages.ts';
import type { Json, JsonObject } from '../../../expr/value.ts';
import { bearer, finishTable, ReplyReader, type WireFormat } from '../client/format.ts';
import { wireFunction, wireName } from '../client/functions.ts';
import { openAiSchema } from '../client/output-schema.ts';
import {
  argumentsText,
  NO_ANSWER,
  type Part,
  type Prompt,
  refusalOf,
  type Turn,
  withReminder,
} from '../client/prompt.ts';

/** The fields in which providers give reasoning. Each wants back the ones that it gave, and refuses the others. */
interface Reasoning {
  reasoning?: string;
  reasoning_content?: string;
  reasoning_details?: JsonObject[];
  extra_content?: Json;
  /** The text, if it had reasoning in it. */
  content?: string;
}

interface Echo {
  message: Reasoning;
  /** The `extra_content` of each call, which holds Gemini's signature. */
  calls?: Json[];
}

const SAMPLING = {
  temperature: 'temperature',
  top_p: 'top_p',
  top_k: 'top_k',
  seed: 'seed',
  stop: 'stop',
  presence_penalty: 'presence_penalty',
  frequency_penalty: 'frequency_penalty',
};

export const openAiCompatible: WireFormat = {
  path: (base) => `${base}/chat/completions`,
  authorization: bearer,
  prepare(prompt, text) {
    const { model, system, streams, options } = prompt;
    const { functions } = prompt.request;
    // Local servers apply the schema to the whole reply, which leaves the model no way to call a function.
    const output = functions.length === 0 && !options.body?.response_format && prompt.output;
    const messages = prompt.turns<Echo>().flatMap((turn, at, all) => toMessages(turn, all[at - 1], prompt));
    const fields = {
      model,
      messages: system ? [{ role: 'system', content: system }, ...messages] : messages,
      ...(functions.length > 0 && {
        tools: functions.map((spec) => ({ type: 'function', function: wireFunction(spec) })),
      }),
      ...(output && { response_format: { type: 'json_schema', json_schema: openAiSchema(output) } }),
      ...prompt.sampling(SAMPLING),
      ...lengthLimit(prompt),
      ...(streams && { stream: true }),
      ...(streams &&
        prompt.allows('stream_options', /stream_options|include_usage/) && { stream_options: { include_usage: true } }),
    } satisfies Api.ChatCompletionCreateParams;
    return { fields, reader: new ChatReader(text) };
  },
};

/** OpenAI's reasoning models refuse `max_tokens`, and many other servers silently ignore its successor. */
function lengthLimit(prompt: Prompt): { max_tokens?: number; max_completion_tokens?: number } {
  const { max_output_tokens: limit, body } = prompt.options;
  if (limit === undefined || body?.max_tokens || body?.max_completion_tokens) return {};
  const isNewName = /^(gpt-([5-9]|\d\d(?!-turbo))|o\d)/.test(prompt.model)
    ? prompt.allows('max_completion_tokens', refusalOf('max_completion_tokens'))
    : !prompt.allows('max_tokens', /max_completion_tokens/);
  return isNewName ? { max_completion_tokens: limit } : { max_tokens: limit };
}

function toMessages(
  turn: Turn<Echo>,
  before: Turn<Echo> | undefined,
  prompt: Prompt,
): Api.ChatCompletionMessageParam[] {
  if (turn.role === 'model') return [toAssistant(turn, prompt)];
  if (turn.role === 'tool') {
    // Mistral refuses a user's message after a result, so the reminder goes inside the last one.
    return turn.results.map(({ id, text }, at, all) => ({
      role: 'tool',
      tool_call_id: id,
      content: at === all.length - 1 ? withReminder(text, turn.reminder) : text,
    }));
  }
  const [first, second] = turn.parts;
  const content = first && 'text' in first && !second ? first.text : turn.parts.map(toPart);
  const needsReply = before?.role === 'tool' && !prompt.allows('user after tool', /role 'user' after role 'tool'/);
  return [...(needsReply ? [{ role: 'assistant', content: NO_ANSWER } as const] : []), { role: 'user', content }];
}

function toPart(part: Part): Api.ChatCompletionContentPart {
  return 'text' in part ? { type: 'text', text: part.text } : { type: 'image_url', image_url: { url: part.url } };
}

function toAssistant(
  { text, calls, echo }: Turn<Echo> & { role: 'model' },
  prompt: Prompt,
): Api.ChatCompletionMessageParam {
  if (calls.length === 0) return { role: 'assistant', content: text.trim() ? text : NO_ANSWER, ...echo?.message };
  // DeepSeek and Gemini demand their fields even on the calls that another model made.
  const needsReasoning =
    !echo &&
    !prompt.allows('no reasoning_content', /reasoning_content.*(passed back|missing)|missing.*reasoning_content/i);
  const needsSignature = !echo && !prompt.allows('no signature', /missing a .?thought_signature/);
  const unsigned = needsSignature ? { google: { thought_signature: 'skip_thought_signature_validator' } } : undefined;
  return {
    role: 'assistant',
    content: text || null,
    ...(needsReasoning && { reasoning_content: '' }),
    ...echo?.message,
    tool_calls: calls.map((call, at) => ({
      id: call.id,
      type: 'function',
      function: { name: wireName(call.name), arguments: argumentsText(call) },
      extra_content: echo?.calls?.[at] ?? unsigned,
    })),
  };
}

/** A whole message or a piece of one, with the ways in which servers depart from OpenAI's types. */
interface Delta extends Omit<Reasoning, 'content'> {
  /** Mistral gives a list of parts, some of which are reasoning. */
  content?: string | { type: string; text?: string }[] | null;
  refusal?: string | null;
  tool_calls?: CallDelta[] | null;
}

interface CallDelta {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: Json };
  extra_content?: Json;
}

type Usage = CompletionUsage & { prompt_cache_hit_tokens?: number };

interface Chunk {
  choices?: { index?: number; delta?: Delta; message?: Delta; finish_reason?: string | null }[];
  usage?: Usage | null;
  x_groq?: { usage?: Usage };
}

const FINISHES = finishTable({
  done: 'stop tool_calls tool_call function_call eos eos_token end_turn stop_sequence tool_use complete',
  cut_off: 'length max_tokens',
  refused: 'content_filter refusal safety sensitive',
  overflow: 'model_length model_context_window_exceeded',
});

class ChatReader extends ReplyReader<Chunk, Chunk> {
  readonly #calls: (ToolCall & Pick<CallDelta, 'index' | 'extra_content'>)[] = [];
  readonly #reasoning: Reasoning = {};
  #isRefusal = false;

  readEvent({ choices, usage, x_groq }: Chunk): void {
    const choice = choices?.[0];
    if (choice && !choice.index) {
      const delta = choice.delta ?? choice.message;
      if (delta) this.#readDelta(delta, delta === choice.message);
      if (choice.finish_reason) this.setFinish(choice.finish_reason, FINISHES);
      if (this.#isRefusal && this.finish === 'done') this.finish = 'refused';
    }
    const counts = usage ?? x_groq?.usage;
    if (!counts) return;
    const { prompt_tokens: input, completion_tokens: output = 0, total_tokens: total = 0 } = counts;
    const { cached_tokens, cache_write_tokens } = counts.prompt_tokens_details ?? {};
    // Gemini and xAI count reasoning only in the total.
    this.setTokens(
      input,
      Math.max(output, total - input),
      cached_tokens ?? counts.prompt_cache_hit_tokens,
      cache_write_tokens,
    );
  }

  readBody(body: Chunk): boolean {
    const choice = body.choices?.[0];
    if (!choice?.message) return false;
    this.readEvent({
      ...body,
      choices: [{ ...choice, delta: undefined, finish_reason: choice.finish_reason || 'stop' }],
    });
    return true;
  }

  result(): { calls: ToolCall[]; echo?: Echo } {
    const calls = this.#calls;
    const message = this.text.hasReasoning ? { ...this.#reasoning, content: this.text.raw } : this.#reasoning;
    const isSigned = calls.some((call) => call.extra_content);
    if (!isSigned && Object.keys(message).length === 0) return { calls };
    return { calls, echo: { message, ...(isSigned && { calls: calls.map((call) => call.extra_content ?? null) }) } };
  }

  #readDelta(delta: Delta, isWhole: boolean): void {
    const { content, refusal } = delta;
    if (typeof content === 'string') this.text.add(content);
    else for (const part of content ?? []) if (part.type === 'text') this.text.add(part.text ?? '');
    if (refusal) {
      this.#isRefusal = true;
      this.text.add(refusal);
    }
    const kept = this.#reasoning;
    if (typeof delta.reasoning === 'string') kept.reasoning = (kept.reasoning ?? '') + delta.reasoning;
    if (typeof delta.reasoning_content === 'string') {
      kept.reasoning_content = (kept.reasoning_content ?? '') + delta.reasoning_content;
    }
    if (delta.extra_content) kept.extra_content = delta.extra_content;
    for (const detail of delta.reasoning_details ?? []) this.#readDetail(detail, isWhole);
    for (const call of delta.tool_calls ?? []) this.#readCall(call, isWhole);
  }

  /** OpenRouter streams each block of reasoning in pieces, and wants it back whole. */
  #readDetail(detail: JsonObject, isWhole: boolean): void {
    this.#reasoning.reasoning_details ??= [];
    const details = this.#reasoning.reasoning_details;
    const last = details.at(-1);
    if (isWhole || !last || last.type !== detail.type || last.index !== detail.index || 'data' in detail) {
      details.push(detail);
      return;
    }
    for (const [key, value] of Object.entries(detail)) {
      if (key === 'text' || key === 'summary') last[key] = `${last[key] ?? ''}${value ?? ''}`;
      else last[key] ||= value;
    }
  }

  /** Some servers give every call the same index, or none, and then a new id or a second name starts the next call. */
  #readCall({ index, id, function: given, extra_content }: CallDelta, isWhole: boolean): void {
    let call = isWhole ? undefined : this.#calls.findLast((one) => index === undefined || one.index === index);
    const isNext =
      id && call?.id ? id !== call.id && given?.name : given?.name && call?.name && call.arguments.endsWith('}');
    if (!call || isNext) {
      call = { index, id: '', name: '', arguments: '' };
      this.#calls.push(call);
    }
    call.id ||= id ?? '';
    call.name ||= given?.name ?? '';
    call.extra_content ??= extra_content;
    const piece = given?.arguments ?? '';
    call.arguments += typeof piece === 'string' ? piece : JSON.stringify(piece);
  }
}
