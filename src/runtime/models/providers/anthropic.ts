// Anthropic's Messages API.
import { createHash } from 'node:crypto';
import type * as Api from '@anthropic-ai/sdk/resources/messages';
import type { FunctionSpec, ToolCall } from '../../../engine/agent/messages.ts';
import { isObject, type JsonObject } from '../../../expr/value.ts';
import { namedSchemas } from '../../../schema/keywords.ts';
import type { AnswerText } from '../client/answer-text.ts';
import { finishTable, ReplyReader, type WireFormat } from '../client/format.ts';
import { substituteName, wireFunction, wireName } from '../client/functions.ts';
import { closedSchema } from '../client/output-schema.ts';
import { argumentsObject, NO_ANSWER, type Part, type Prompt, type Turn, withPlainIds } from '../client/prompt.ts';

interface Echo {
  /** A hash of all that was sent before the reply. Its thinking is signed, and is refused after anything else. */
  prefix: string;
  /** The reply's blocks in their order. A call is only marked, as the reply itself has it. */
  blocks: (Exclude<Api.ContentBlock, Api.ToolUseBlock> | { type: 'tool_use' })[];
}

export const anthropic: WireFormat = {
  defaultUrl: 'https://api.anthropic.com/v1',
  // Anthropic's own SDKs take a URL without the version, so that is how gateways give theirs.
  path: (base, { pathname }) => `${base}${/\/(v\d+|messages)\/*$/.test(pathname) ? '' : '/v1'}/messages`,
  headers: { 'anthropic-version': '2023-06-01' },
  authorization: (apiKey) => ({ 'x-api-key': apiKey }),
  prepare(prompt, text) {
    const { model, system, options } = prompt;
    const { functions } = prompt.request;
    const tools = functions.map(toTool);
    const prefix = createHash('sha256').update(
      JSON.stringify([system, tools, options.body?.system, options.body?.tools]),
    );
    const digest = (): string => prefix.copy().digest('base64').slice(0, 16);
    const messages = withPlainIds(prompt.turns<Echo>()).map((turn) => {
      const isValid = turn.role !== 'model' || !turn.echo || turn.echo.prefix === digest();
      const message = toMessage(isValid ? turn : { ...turn, echo: undefined });
      prefix.update(JSON.stringify(message));
      return message;
    });
    const cache = cacheControl(prompt);
    const schema = answerSchema(prompt);
    const fields = {
      model,
      max_tokens: options.max_output_tokens ?? longestReply(model),
      // The mark on the system prompt lets other runs read it from the cache. The one below serves the next turn.
      ...(system && { system: [{ type: 'text', text: system, cache_control: cache }] }),
      cache_control: cache,
      messages,
      ...(tools.length > 0 && { tools }),
      ...(schema && { output_config: { format: { type: 'json_schema', schema } } }),
      ...prompt.sampling({ temperature: 'temperature', top_p: 'top_p', top_k: 'top_k', stop: 'stop_sequences' }),
      ...(prompt.streams && { stream: true }),
    } satisfies Api.MessageCreateParams;
    return { fields, reader: new MessageReader(text, digest(), functions) };
  },
};

/** The API demands a limit, and refuses one above the model's own. */
function longestReply(model: string): number {
  if (!/claude-(?!instant|v?[23]\b)/.test(model)) return 4_096;
  if (/opus-4(-[01]\b|[-@]20|$)/.test(model)) return 32_000;
  return /-4(-[05]\b|\.5|[-@]20|$)/.test(model) ? 64_000 : 128_000;
}

function cacheControl(prompt: Prompt): Api.CacheControlEphemeral | undefined {
  const own = prompt.options.body?.cache_control;
  if (own === null || !prompt.allows('cache_control', /cache_control/)) return undefined;
  return { type: 'ephemeral', ...(own as object | undefined) };
}

function answerSchema(prompt: Prompt): JsonObject | undefined {
  const { functions, endpoint } = prompt.request;
  const own = prompt.options.body?.output_config;
  // Other makers' servers apply the schema to the whole reply, which leaves the model no way to call a function.
  const isClaude = endpoint.url === undefined || prompt.model.includes('claude');
  const output = (isClaude || functions.length === 0) && !(isObject(own) && own.format) && prompt.output;
  return isObject(output) && output.type === 'object' ? closedSchema(output)?.schema : undefined;
}

/** Anthropic refuses a whole request if one argument has a name such as `$top`, so it is sent under another. */
function argumentName(name: string): string {
  return /^[\w.-]{1,64}$/.test(name) ? name : substituteName(name);
}

function toTool(spec: FunctionSpec): Api.Tool {
  const { name, description, parameters } = wireFunction(spec);
  const properties = namedSchemas(parameters.properties).map(([key, schema]) => {
    const sent = argumentName(key);
    if (sent === key || !isObject(schema)) return [sent, schema];
    return [sent, { ...schema, description: schema.description ? `${key}: ${schema.description}` : key }];
  });
  const required = (parameters.required as string[] | undefined)?.map(argumentName);
  return {
    name,
    description,
    input_schema: { ...parameters, type: 'object', properties: Object.fromEntries(properties), required },
  };
}

function toMessage(turn: Turn<Echo>): Api.MessageParam {
  if (turn.role === 'user') {
    const content = turn.parts.filter((part) => !('text' in part) || part.text.trim()).map(toBlock);
    return { role: 'user', content: content.length > 0 ? content : [toBlock({ text: '(empty)' })] };
  }
  if (turn.role === 'tool') {
    const results = turn.results.map(
      ({ id, text, isError }) =>
        ({ type: 'tool_result', tool_use_id: id, content: text, is_error: isError || undefined }) as const,
    );
    return { role: 'user', content: turn.reminder ? [...results, toBlock({ text: turn.reminder })] : results };
  }
  const calls = turn.calls.map((call) => {
    const input = Object.entries(argumentsObject(call) ?? {}).map(([key, value]) => [argumentName(key), value]);
    return { type: 'tool_use', id: call.id, name: wireName(call.name), input: Object.fromEntries(input) } as const;
  });
  const all = turn.echo?.blocks.flatMap((block) => (block.type === 'tool_use' ? (calls.shift() ?? []) : block));
  const blocks = (all ?? [toBlock({ text: turn.text }), ...calls]) as Api.ContentBlockParam[];
  const content = blocks.filter((block) => block.type !== 'text' || block.text.trim());
  const hasAnswer = content.some(({ type }) => type === 'text' || type === 'tool_use');
  return { role: 'assistant', content: hasAnswer ? content : [...content, toBlock({ text: NO_ANSWER })] };
}

function toBlock(part: Part): Api.TextBlockParam | Api.ImageBlockParam {
  if ('text' in part) return { type: 'text', text: part.text };
  if (!part.inline) return { type: 'image', source: { type: 'url', url: part.url } };
  const { mediaType, data } = part.inline;
  return {
    type: 'image',
    source: { type: 'base64', media_type: mediaType as Api.Base64ImageSource['media_type'], data },
  };
}

const FINISHES = finishTable({
  done: 'end_turn stop_sequence tool_use',
  cut_off: 'max_tokens',
  refused: 'refusal',
  overflow: 'model_context_window_exceeded',
});

class MessageReader extends ReplyReader<Api.RawMessageStreamEvent, Api.Message> {
  readonly #prefix: string;
  readonly #functions: FunctionSpec[];
  /** The blocks by their index, each with the pieces of its `input` so far. */
  readonly #blocks = new Map<number, { block: Api.ContentBlock; json: string }>();
  readonly #usage = { input_tokens: 0, output_tokens: 0, cache_read_input_tokens: 0, cache_creation_input_tokens: 0 };

  constructor(text: AnswerText, prefix: string, functions: FunctionSpec[]) {
    super(text);
    this.#prefix = prefix;
    this.#functions = functions;
  }

  readEvent(event: Api.RawMessageStreamEvent): void {
    if (event.type === 'content_block_delta') this.#readDelta(event);
    else if (event.type === 'content_block_start') this.#startBlock(event.content_block, event.index);
    else if (event.type === 'message_start') this.#readUsage(event.message.usage);
    else if (event.type === 'message_stop') this.hasEnded = true;
    else if (event.type === 'message_delta') {
      this.#readUsage(event.usage);
      if (event.delta.stop_reason) this.#stop(event.delta.stop_reason, event.delta.stop_details);
    }
  }

  readBody({ content, usage, stop_reason: reason, stop_details: details }: Api.Message): boolean {
    if (!Array.isArray(content)) return false;
    for (const [index, block] of content.entries()) this.#startBlock(block, index);
    this.#readUsage(usage);
    this.#stop(reason ?? 'end_turn', details);
    return true;
  }

  result(): { calls: ToolCall[]; echo?: Echo } {
    const calls: ToolCall[] = [];
    const blocks = [...this.#blocks.values()].map(({ block, json }): Echo['blocks'][number] => {
      if (block.type === 'server_tool_use' && json) return { ...block, input: argumentsObject({ arguments: json }) };
      if (block.type !== 'tool_use') return block;
      const given = this.#withOwnNames(block.name, json || JSON.stringify(block.input ?? {}));
      calls.push({ id: block.id, name: block.name, arguments: given });
      return { type: block.type };
    });
    const isPlain = blocks.every(({ type }) => type === 'text' || type === 'tool_use');
    return isPlain ? { calls } : { calls, echo: { prefix: this.#prefix, blocks } };
  }

  #startBlock(block: Api.ContentBlock, index: number): void {
    this.#blocks.set(index, { block, json: '' });
    if (block.type === 'text') this.text.add(block.text);
  }

  #readDelta({ index, delta }: Api.RawContentBlockDeltaEvent): void {
    const entry = this.#blocks.get(index);
    if (delta.type === 'text_delta') this.text.add(delta.text);
    if (!entry) return;
    const { block } = entry;
    if (delta.type === 'text_delta' && block.type === 'text') block.text += delta.text;
    else if (delta.type === 'input_json_delta') entry.json += delta.partial_json;
    else if (delta.type === 'thinking_delta' && block.type === 'thinking') block.thinking += delta.thinking;
    else if (delta.type === 'signature_delta' && block.type === 'thinking') block.signature = delta.signature;
  }

  /** A later count replaces an earlier one. `input_tokens` leaves out what the cache read or wrote. */
  #readUsage(given: Partial<Api.MessageDeltaUsage> | undefined): void {
    const usage = this.#usage;
    for (const key of Object.keys(usage) as (keyof typeof usage)[]) usage[key] = given?.[key] ?? usage[key];
    const { cache_read_input_tokens: read, cache_creation_input_tokens: written } = usage;
    this.setTokens(usage.input_tokens + read + written, usage.output_tokens, read, written);
  }

  #stop(reason: string, details: Api.RefusalStopDetails | null | undefined): void {
    this.setFinish(reason, FINISHES);
    if (this.text.raw === '' && details?.explanation) this.text.add(details.explanation);
  }

  /** Works on the text, so that no number is rounded. A substitute ends in a hash, so nothing else matches it. */
  #withOwnNames(functionName: string, json: string): string {
    const spec = this.#functions.find(({ name }) => wireName(name) === functionName);
    const names = spec ? namedSchemas(wireFunction(spec).parameters.properties).map(([name]) => name) : [];
    return names.reduce((text, name) => text.replaceAll(`"${argumentName(name)}"`, () => JSON.stringify(name)), json);
  }
}
