// An agent's request in the form that all providers' formats are written from, and the parts of it that were refused.
import type { MessagePart, PromptMessage, Reply, ToolCall, ToolCallResult } from '../../../engine/agent/messages.ts';
import { parseJson } from '../../../expr/json.ts';
import { isObject, type JsonObject } from '../../../expr/value.ts';
import type { RawOptions } from '../../../plan/format/agent.ts';
import type { Schema } from '../../../plan/reference.ts';
import type { ModelClientRequest } from '../runner.ts';
import { ModelError } from './failure.ts';
import { shortId } from './functions.ts';

export type Turn<Echo> =
  | { role: 'user'; parts: Part[] }
  | { role: 'model'; text: string; calls: ToolCall[]; echo?: Echo }
  /** Each format has its own place for the reminder that follows the results. */
  | { role: 'tool'; results: ToolCallResult[]; reminder?: string };

/** An image's URL goes to the provider as it is. Tenon never fetches it. */
export type Part = { text: string } | { url: string; inline?: { mediaType: string; data: string } };

type Sampling = Exclude<keyof RawOptions, 'body' | 'max_output_tokens'>;

/** The name under which earlier reasoning is left out. */
export const REASONING = 'reasoning';
/** Providers refuse an empty message. */
export const NO_ANSWER = '(no answer)';

const NAMES_REASONING = /reasoning|thinking|signature|encrypted.content|extra_content/i;
const NAMES_OUTPUT = /format|schema|grammar|output_config|mime.?type|structured/i;
const NOT_TAKEN = 'unsupported|not support|deprecated|not permitted|not allowed|not enabled|unknown|unrecognized|both';
const DATA_URL = /^data:(image\/[\w.+-]+)(?:;[\w=-]+)*;base64,/i;

export class Prompt {
  readonly request: ModelClientRequest;
  /** The provider's name for the model. */
  readonly model: string;
  readonly options: RawOptions;
  /** Many endpoints take one system message, and only at the start. */
  readonly system: string;
  readonly refused: Set<string>;
  /** The options that the user set, and that are not sent. */
  readonly ignoredOptions = new Set<string>();
  readonly #endpointId: string;
  /** The parts that this request could do without, each with a test for an error that names it. */
  readonly #optional = new Map<string, RegExp>();

  constructor(request: ModelClientRequest, endpointId: string, refused: ReadonlySet<string>) {
    this.request = request;
    this.model = request.endpoint.model;
    this.options = request.options ?? {};
    this.refused = new Set(refused);
    this.#endpointId = endpointId;
    const systemMessages = request.messages.flatMap((message) => (message.role === 'system' ? textOf(message) : []));
    this.system = [...systemMessages, request.system].filter((text) => text !== '').join('\n\n');
  }

  /** Whether to send a part that Tenon chose to add. If an error matches `naming`, the request is sent again without it. */
  allows(part: string, naming: RegExp): boolean {
    this.#optional.set(part, naming);
    return !this.refused.has(part);
  }

  /** Leaves out the optional parts that an error names, and returns whether there were any. */
  leaveOut(error: string): boolean {
    const before = this.refused.size;
    for (const [part, naming] of this.#optional) if (naming.test(error)) this.refused.add(part);
    return this.refused.size > before;
  }

  /** Whether to ask for a stream. A server that refuses to give one answers with one body. */
  get streams(): boolean {
    return this.options.body?.stream !== false && this.allows('stream', /\bstream(ing)?\b/i);
  }

  /** The schema of the answer, unless the provider has refused it. */
  get output(): Schema | undefined {
    const { output } = this.request;
    return isObject(output) && this.allows(`output ${JSON.stringify(output)}`, NAMES_OUTPUT) ? output : undefined;
  }

  /**
   * The sampling options under the provider's names for them. One that the model does not take is left out, so that an
   * agent's options also serve for its fallback.
   */
  sampling(names: Partial<Record<Sampling, string>>): Record<string, unknown> {
    const { body: _body, max_output_tokens: _max, ...given } = this.options;
    const fields: Record<string, unknown> = {};
    for (const [option, value] of Object.entries(given)) {
      const name = names[option as Sampling];
      if (name && this.allows(option, refusalOf(`${option}|${name}`))) fields[name] = value;
      else this.ignoredOptions.add(option);
    }
    return fields;
  }

  /** The messages, with the reminder wherever an earlier request had it. */
  turns<Echo>(): Turn<Echo>[] {
    const { messages, openingLength } = this.request;
    return messages.flatMap((message, index): Turn<Echo> | [] => {
      const reminder = (index >= openingLength && this.request.reminder) || undefined;
      if (message.role === 'tool') return { role: 'tool', results: message.results, reminder };
      if (message.role === 'model') {
        const { text, calls } = message.reply;
        return { role: 'model', text, calls, echo: this.#echoOf(message.reply) as Echo | undefined };
      }
      if (message.role === 'system') return [];
      if (message.role === 'assistant') return { role: 'model', text: textOf(message), calls: [] };
      const { content } = message;
      if (typeof content === 'string') return { role: 'user', parts: [{ text: withReminder(content, reminder) }] };
      return { role: 'user', parts: [...content.map(toPart), ...(reminder ? [{ text: reminder }] : [])] };
    });
  }

  /** The texts that every format sends, and that the provider must therefore have counted. */
  *texts(): Iterable<string> {
    yield this.system;
    for (const message of this.request.messages) {
      if (message.role === 'tool') for (const { text } of message.results) yield text;
      else if (message.role === 'model') yield message.reply.text;
      else if (message.role !== 'system') for (const part of partsOf(message)) if ('text' in part) yield part.text;
    }
  }

  /** Reasoning goes back only to the model that gave it. An echo of any other form, such as 0.1.0's, is left out. */
  #echoOf({ echo }: Reply): unknown {
    const isOwn = isObject(echo) && echo.by === this.#endpointId;
    return isOwn && this.allows(REASONING, NAMES_REASONING) ? echo.data : undefined;
  }
}

/** Matches an error which says that a field is not taken at all, and not one which says that its value is wrong. */
export function refusalOf(names: string): RegExp {
  return new RegExp(`^(?=.*\\b(?:${names})\\b)(?=.*(?:${NOT_TAKEN}))`, 'is');
}

export function withReminder(text: string, reminder: string | undefined): string {
  return reminder ? `${text}\n\n${reminder}` : text;
}

/** Gives a new id to each call whose own is repeated or has odd characters, as another provider's may. */
export function withPlainIds<Echo>(turns: Turn<Echo>[]): Turn<Echo>[] {
  const used = new Set<string>();
  let ids: string[] = [];
  return turns.map((turn, position) => {
    if (turn.role === 'user') return turn;
    // Results come in the order of their calls.
    if (turn.role === 'tool')
      return { ...turn, results: turn.results.map((one, at) => ({ ...one, id: ids[at] ?? one.id })) };
    const calls = turn.calls.map((call, at) => {
      const id =
        /^[\w-]{1,64}$/.test(call.id) && !used.has(call.id) ? call.id : shortId(`${call.id} ${position} ${at}`);
      used.add(id);
      return { ...call, id };
    });
    ids = calls.map(({ id }) => id);
    return { ...turn, calls };
  });
}

/** Endpoints refuse a history in which arguments are no JSON object, even those that their own model wrote. */
export function argumentsObject({ arguments: text }: Pick<ToolCall, 'arguments'>): JsonObject | undefined {
  try {
    const value = parseJson(text, 'string');
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function argumentsText(call: ToolCall): string {
  return argumentsObject(call) ? call.arguments : '{}';
}

function partsOf({ content }: PromptMessage): MessagePart[] {
  return typeof content === 'string' ? [{ text: content }] : content;
}

function textOf(message: PromptMessage): string {
  const texts = partsOf(message).map((part) => {
    if ('text' in part) return part.text;
    throw new ModelError('invalid_request', `Only a user's message can hold an image, not the ${message.role}'s.`);
  });
  return texts.join('\n');
}

function toPart(part: MessagePart): Part {
  if ('text' in part) return part;
  const url = part.image;
  const [head, mediaType] = DATA_URL.exec(url) ?? [];
  if (head && mediaType) return { url, inline: { mediaType: mediaType.toLowerCase(), data: url.slice(head.length) } };
  if (/^https?:/i.test(url) && URL.canParse(url)) return { url };
  throw new ModelError('invalid_request', 'An image must be an http(s) URL, or a URL that starts data:image/…;base64,');
}
