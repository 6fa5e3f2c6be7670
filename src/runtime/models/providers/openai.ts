// OpenAI's Responses API.
import type * as Api from 'openai/resources/responses/responses';
import type { ToolCall } from '../../../engine/agent/messages.ts';
import { isObject } from '../../../expr/value.ts';
import type { AnswerText } from '../client/answer-text.ts';
import { bearer, finishTable, ReplyReader, type WireFormat } from '../client/format.ts';
import { wireFunction, wireName } from '../client/functions.ts';
import { openAiSchema } from '../client/output-schema.ts';
import { argumentsText, NO_ANSWER, type Part, type Prompt, type Turn, withPlainIds } from '../client/prompt.ts';

/** The reply's items in their order. A call is there only by its item's id, as the reply itself has the rest. */
type Echo = (Exclude<Api.ResponseOutputItem, { type: 'function_call' }> | { type: 'function_call'; id?: string })[];

export const openAi: WireFormat = {
  defaultUrl: 'https://api.openai.com/v1',
  path: (base, { hostname }) => `${base || (hostname.endsWith('.azure.com') ? '/openai/v1' : '/v1')}/responses`,
  authorization: bearer,
  prepare(prompt, text) {
    const { model, system, options } = prompt;
    const { functions } = prompt.request;
    const format = answerFormat(prompt);
    const fields = {
      model,
      ...(system && { instructions: system }),
      input: withPlainIds(prompt.turns<Echo>()).flatMap(toItems),
      ...(functions.length > 0 && {
        // A function is strict unless it says otherwise, and the model then fills in every optional argument.
        tools: functions.map((spec) => ({ type: 'function', ...wireFunction(spec), strict: false })),
      }),
      ...(format && { text: { format } }),
      ...prompt.sampling({ temperature: 'temperature', top_p: 'top_p' }),
      max_output_tokens: options.max_output_tokens,
      // The journal holds the conversation, so OpenAI need not. Its reasoning then travels encrypted.
      ...(prompt.allows('store', /\bstore\b/) && { store: false }),
      ...(prompt.allows('include', /\binclude\b|encrypted content is not supported/i) && {
        include: ['reasoning.encrypted_content'],
      }),
      ...(prompt.streams && { stream: true }),
    } satisfies Api.ResponseCreateParams;
    return { fields, reader: new ResponseReader(text, prompt) };
  },
};

function answerFormat(prompt: Prompt): Api.ResponseFormatTextJSONSchemaConfig | undefined {
  const { functions, endpoint } = prompt.request;
  const own = prompt.options.body?.text;
  // Other makers' servers apply the schema to the whole reply, which leaves the model no way to call a function.
  const isOpenAi = endpoint.url === undefined || /\b(gpt-\d|o\d)/.test(prompt.model);
  const output = (isOpenAi || functions.length === 0) && !(isObject(own) && own.format) && prompt.output;
  return isObject(output) && output.type === 'object' ? { type: 'json_schema', ...openAiSchema(output) } : undefined;
}

function toItems(turn: Turn<Echo>): Api.ResponseInputItem[] {
  if (turn.role === 'user') return [{ role: 'user', content: turn.parts.map(toPart) }];
  if (turn.role === 'tool') {
    const outputs = turn.results.map(
      ({ id, text }) => ({ type: 'function_call_output', call_id: id, output: text }) as const,
    );
    return turn.reminder ? [...outputs, { role: 'user', content: [toPart({ text: turn.reminder })] }] : outputs;
  }
  const calls = turn.calls.map(
    (call) =>
      ({ type: 'function_call', call_id: call.id, name: wireName(call.name), arguments: argumentsText(call) }) as const,
  );
  if (turn.echo) {
    const items = turn.echo.map((item) => (item.type === 'function_call' ? { ...item, ...calls.shift() } : item));
    return items as Api.ResponseInputItem[];
  }
  const text = turn.text.trim() ? turn.text : calls.length === 0 && NO_ANSWER;
  if (!text) return calls;
  // The API needs no id or status here, though its types ask for them.
  const message = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] };
  return [message as Api.ResponseOutputMessage, ...calls];
}

function toPart(part: Part): Api.ResponseInputContent {
  return 'text' in part
    ? { type: 'input_text', text: part.text }
    : { type: 'input_image', image_url: part.url, detail: 'auto' };
}

const FINISHES = finishTable({ done: 'completed', cut_off: 'max_output_tokens', refused: 'content_filter' });

class ResponseReader extends ReplyReader<Api.ResponseStreamEvent, Api.Response> {
  readonly #prompt: Prompt;
  #items: Api.ResponseOutputItem[] = [];
  #isSkipping = false;

  constructor(text: AnswerText, prompt: Prompt) {
    super(text);
    this.#prompt = prompt;
  }

  readEvent(event: Api.ResponseStreamEvent): void {
    switch (event.type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        if (!this.#isSkipping) this.text.add(event.delta);
        break;
      case 'response.output_item.added':
        this.#isSkipping = this.#isAside(event.item);
        break;
      case 'response.output_item.done':
        this.#items.push(event.item);
        break;
      case 'response.completed':
      case 'response.incomplete':
      case 'response.failed':
        this.hasEnded = true;
        this.#readResponse(event.response, event.type.slice('response.'.length));
    }
  }

  readBody(response: Api.Response): boolean {
    if (!Array.isArray(response.output)) return false;
    this.#readResponse(response, 'completed');
    return true;
  }

  result(): { calls: ToolCall[]; echo?: Echo } {
    const items = this.#items;
    const calls = items.flatMap((item) => {
      if (item.type !== 'function_call') return [];
      const given = item.arguments ?? '';
      return {
        id: item.call_id,
        name: item.name,
        arguments: typeof given === 'string' ? given : JSON.stringify(given),
      };
    });
    const isPlain = items.every((item) => item.type === 'function_call' || (item.type === 'message' && !item.phase));
    // Reasoning that is only an id cannot be sent back, as nothing was stored. Nor can reasoning that nothing follows.
    const isUsable = items.every(
      (item, at) => item.type !== 'reasoning' || ((item.encrypted_content || item.content?.length) && items[at + 1]),
    );
    if (isPlain || !isUsable) return { calls };
    return {
      calls,
      echo: items.map((item) => (item.type === 'function_call' ? { type: item.type, id: item.id } : item)),
    };
  }

  #readResponse({ output, status, incomplete_details: details, usage }: Api.Response, implied: string): void {
    if (output?.length) this.#items = output;
    const parts = this.#items.flatMap((item) => (item.type === 'message' && !this.#isAside(item) ? item.content : []));
    if (this.text.raw === '')
      for (const part of parts) this.text.add(part.type === 'refusal' ? part.refusal : part.text);
    this.setFinish(details?.reason ?? status ?? implied, FINISHES);
    if (this.finish === 'done' && parts.some(({ type }) => type === 'refusal')) this.finish = 'refused';
    const cache = usage?.input_tokens_details;
    this.setTokens(usage?.input_tokens, usage?.output_tokens, cache?.cached_tokens, cache?.cache_write_tokens);
    if (this.finish === 'done' && this.#isAtLimit()) this.finish = 'cut_off';
  }

  /** llama.cpp calls every reply completed, so only the count shows that one ran out of tokens or of context. */
  #isAtLimit(): boolean {
    const { options, request } = this.#prompt;
    if (!this.tokens) return false;
    const { input, output } = this.tokens;
    const most = options.body?.max_output_tokens ?? options.max_output_tokens;
    return output === most || input + output === request.maxContext;
  }

  /** A remark on the model's progress would spoil an answer in JSON. */
  #isAside(item: Api.ResponseOutputItem): boolean {
    return this.#prompt.request.output !== undefined && item.type === 'message' && item.phase === 'commentary';
  }
}
