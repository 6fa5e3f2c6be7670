// OpenAI's chat completions protocol: its request, its whole response, and its stream of chunks.
import { type ChatMessage, TEXT_SEPARATOR } from '../../engine/chat/conversation.ts';
import type { JsonObject } from '../../expr/value.ts';
import type { ChatEvent, ReplyEnd } from '../../runtime/core/library-types.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import { errorBody, HttpError } from '../errors.ts';
import { dataEvent } from '../event-stream.ts';
import { arrayOf, BOOLEAN, described, enumOf, INTEGER, nullable, object, STRING } from '../schemas/builders.ts';
import { DONE_EVENT, type ReplyEncoder } from './replies.ts';

export const COMPLETIONS_PATH = '/v1/chat/completions';

interface RequestMessage {
  role: string;
  content?: string | { type: string; text?: string }[] | null;
  tool_calls?: unknown[] | null;
}

export interface CompletionRequest {
  model: string;
  messages: RequestMessage[];
  stream?: boolean | null;
  stream_options?: { include_usage?: boolean } | null;
  input?: unknown;
  n?: number | null;
  tools?: unknown[] | null;
  response_format?: { type: string } | null;
}

const LIST = { type: 'array' };

const REQUEST_MESSAGE = object<RequestMessage>({
  role: described('`user` or `assistant`.', STRING),
  'content?': { anyOf: [STRING, arrayOf(object({ type: STRING, 'text?': STRING })), { type: 'null' }] },
  'tool_calls?': described('Must be empty.', nullable(LIST)),
});

/** Other fields, such as `temperature`, are ignored: the definition sets those, and many clients always send them. */
export const COMPLETION_REQUEST = object<CompletionRequest>({
  model: described('The name of a workflow or an agent that has `chat` and no `state`.', STRING),
  messages: described('The history as text, ending with a message of the user.', {
    ...arrayOf(REQUEST_MESSAGE),
    minItems: 1,
  }),
  'stream?': nullable(BOOLEAN),
  'stream_options?': nullable(object({ 'include_usage?': BOOLEAN })),
  'input?': described("The other fields of the definition's input.", { type: 'object' }),
  'n?': described('Must be 1.', nullable(INTEGER)),
  'tools?': described('Must be empty.', nullable(LIST)),
  'response_format?': described('Its type must be `text`.', nullable(object({ type: STRING }))),
});

export const COMPLETION = object({
  id: described("`chatcmpl-` and the run's id.", STRING),
  object: enumOf(['chat.completion']),
  created: INTEGER,
  model: STRING,
  choices: arrayOf(
    object({
      index: INTEGER,
      message: object({ role: enumOf(['assistant']), content: STRING, refusal: { type: 'null' } }),
      finish_reason: enumOf(['stop']),
      logprobs: { type: 'null' },
    }),
  ),
  usage: object({ prompt_tokens: INTEGER, completion_tokens: INTEGER, total_tokens: INTEGER }),
});

/** Returns the last message and those before it. What would change the meaning of the reply is refused, not ignored. */
export function readMessages(request: CompletionRequest): { message: string; history: ChatMessage[] } {
  const { messages, n, tools, response_format: format } = request;
  if ((n ?? 1) !== 1) throw new Refusal('invalid', 'n must be 1, since a message has one run.');
  if (tools?.length) throw new Refusal('invalid', 'Leave out tools. The definition has its own.');
  if (format && format.type !== 'text') throw new Refusal('invalid', 'Leave out response_format. A reply is text.');
  const all = messages.map(readMessage);
  const last = all.pop();
  if (last?.role !== 'user') throw new Refusal('invalid', 'The last message must have the role user.');
  return { message: last.text, history: all.filter(({ text }) => text.trim() !== '') };
}

function readMessage({ role, content, tool_calls: calls }: RequestMessage, index: number): ChatMessage {
  const refusal = (problem: string): Refusal => new Refusal('invalid', `messages[${index}] ${problem}`);
  if (role !== 'user' && role !== 'assistant')
    throw refusal('must have the role user or assistant. Instructions and tools belong to the definition.');
  const parts = Array.isArray(content) ? content : [{ type: 'text', text: content ?? '' }];
  if (calls?.length || parts.some(({ type }) => type !== 'text')) throw refusal('may hold only text.');
  return { role, text: parts.map(({ text }) => text).join('\n') };
}

const NO_REPLY_MESSAGES: Partial<Record<ReplyEnd['status'], string>> = {
  failed: 'The reply failed.',
  cancelled: 'The reply was stopped.',
  interrupted: 'The reply broke off, and its run goes on. Sending the message again would start another.',
};

/** The protocol has no field for a wait, so the reply says it in words. */
const WAITING_TEXTS = {
  person: 'This is waiting for a person to decide, and will go on afterwards.',
  other: 'This is waiting, and will go on later.',
};

function errorOf({ status }: ReplyEnd): HttpError | undefined {
  const message = NO_REPLY_MESSAGES[status];
  return message === undefined ? undefined : new HttpError('no-reply', message);
}

function headOf(run: string, model: string, object: string): JsonObject {
  return { id: `chatcmpl-${run}`, object, created: Math.floor(Date.now() / 1000), model };
}

function usageOf({ tokens: { input, output } = { input: 0, output: 0 } }: ReplyEnd): JsonObject {
  return { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
}

/** The response to a request that is not streamed. It throws if there is no whole reply. */
export function completionOf(run: string, model: string, end: ReplyEnd): JsonObject {
  const error = errorOf(end);
  if (error) throw error;
  const content = [end.text, end.waits_for && WAITING_TEXTS[end.waits_for]].filter(Boolean).join(TEXT_SEPARATOR);
  const message = { role: 'assistant', content, refusal: null };
  return {
    ...headOf(run, model, 'chat.completion'),
    choices: [{ index: 0, message, finish_reason: 'stop', logprobs: null }],
    usage: usageOf(end),
  };
}

export class CompletionChunkEncoder implements ReplyEncoder {
  readonly #head: JsonObject;
  readonly #includesUsage: boolean;
  /** The part of the reply that the last text belonged to. */
  #part: number | 'waiting' | undefined;

  constructor(run: string, { model, stream_options: options }: CompletionRequest) {
    this.#head = headOf(run, model, 'chat.completion.chunk');
    this.#includesUsage = options?.include_usage === true;
  }

  encode(event: ChatEvent): string {
    switch (event.type) {
      case 'start':
        return this.#chunk({ role: 'assistant', content: '' });
      case 'text':
        return this.#text(event.part, event.text);
      // A client would try to make any call that it was told of.
      case 'call':
        return '';
      case 'end':
        return this.#encodeEnd(event);
    }
  }

  encodeError(error: HttpError): string {
    return dataEvent(errorBody(error, COMPLETIONS_PATH));
  }

  #encodeEnd(end: ReplyEnd): string {
    const error = errorOf(end);
    if (error) return this.encodeError(error);
    const waiting = end.waits_for ? this.#text('waiting', WAITING_TEXTS[end.waits_for]) : '';
    const usage = this.#includesUsage ? dataEvent({ ...this.#head, choices: [], usage: usageOf(end) }) : '';
    return waiting + this.#chunk({}, 'stop') + usage + DONE_EVENT;
  }

  #text(part: number | 'waiting', text: string): string {
    const separator = (this.#part ?? part) === part ? '' : TEXT_SEPARATOR;
    this.#part = part;
    return this.#chunk({ content: separator + text });
  }

  #chunk(delta: JsonObject, reason: string | null = null): string {
    return dataEvent({ ...this.#head, choices: [{ index: 0, delta, finish_reason: reason }] });
  }
}
