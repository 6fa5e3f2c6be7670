// What a provider's module supplies: where requests go, how they are written, and how replies are read.
import type { Reply, TokenUsage, ToolCall } from '../../../engine/agent/messages.ts';
import type { AnswerText } from './answer-text.ts';
import type { Prompt } from './prompt.ts';

export interface WireFormat {
  defaultUrl?: string;
  /** The path to post to. `base` is the path of `url` without a final slash or the name of an API's operation. */
  path(base: string, url: URL, model: string): string;
  query?: Record<string, string>;
  headers?: Record<string, string>;
  authorization(apiKey: string, url: URL): Record<string, string>;
  /** Returns the fields of the request's body, and a reader that adds the reply's text to `text`. */
  prepare(prompt: Prompt, text: AnswerText): { fields: object; reader: ReplyReader };
}

export type Finish = Reply['finish'] | 'overflow';

/** Collects one reply, from the events of a stream or from a whole body. */
export abstract class ReplyReader<Event = unknown, Body = unknown> {
  /** Something of the reply has arrived. */
  hasBegun = false;
  /** The stream's last event has arrived. */
  hasEnded = false;
  /** Stays undefined unless the provider gave a reason that is known to end a whole reply. */
  finish: Finish | undefined;
  /** Why the reply ended, in the provider's words. */
  reason: string | undefined;
  tokens: TokenUsage | undefined;
  protected readonly text: AnswerText;

  constructor(text: AnswerText) {
    this.text = text;
  }

  abstract readEvent(event: Event): void;
  /** Returns false if the body is not a reply in this format. */
  abstract readBody(body: Body): boolean;
  /** The calls under the names that were sent, and what the provider wants back in later turns. */
  abstract result(): { calls: ToolCall[]; echo?: object };

  protected setFinish(reason: string, known: ReadonlyMap<string, Finish>, detail?: string | null): void {
    this.finish = known.get(reason.toLowerCase());
    this.reason = `its finish reason is ${reason}${detail ? ` (${detail})` : ''}`;
  }

  /** `input` includes the other two kinds of input token. A server that reports no input has not counted. */
  protected setTokens(input: Count, output: Count, cached: Count, cacheWrite?: Count): void {
    if (!isCount(input)) return;
    this.tokens = { input, output: isCount(output) ? output : 0 };
    if (isCount(cached)) this.tokens.cached = cached;
    if (isCount(cacheWrite)) this.tokens.cacheWrite = cacheWrite;
  }
}

type Count = number | null | undefined;

function isCount(value: Count): value is number {
  return typeof value === 'number' && value > 0;
}

/** Makes a table of a provider's finish reasons, from lists that are separated by spaces. */
export function finishTable(reasons: Partial<Record<Finish, string>>): ReadonlyMap<string, Finish> {
  const entries = Object.entries(reasons) as [Finish, string][];
  return new Map(entries.flatMap(([finish, names]) => names.split(' ').map((name) => [name, finish] as const)));
}

/** The headers of OpenAI's formats. Azure takes a key under a name of its own, and a signed token in the usual way. */
export function bearer(apiKey: string, { hostname }: URL): Record<string, string> {
  const isAzureKey = hostname.endsWith('.azure.com') && !apiKey.startsWith('eyJ');
  return { authorization: `Bearer ${apiKey}`, ...(isAzureKey && { 'api-key': apiKey }) };
}
