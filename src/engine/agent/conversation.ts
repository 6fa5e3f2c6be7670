// An agent's message history, kept within its `max_context`.
import { fail } from '../exits.ts';
import type { Message, MessagePart, PromptMessage, Reply, ToolCallResult } from './messages.ts';

const DROPPED = '[Dropped to save room. Call again only if it has no effect and you still need it.]';
const CUT = '\n[Cut short to save room.]';
const IMAGE_TOKENS = 1_500;
const MOST_CHARACTERS_A_TOKEN = 5;
/**
 * The share of the budget that a conversation is trimmed to. Dropping a result empties the provider's prompt cache from
 * there on, so it is better to drop several at once than one in every turn.
 */
const ROOM_LEFT = 0.8;
/** A result is never truncated to fewer tokens than this. */
const MIN_RESULT_TOKENS = 50;

/**
 * Estimates tokens in the same way for every model: four ASCII characters make one, and so does any other character.
 */
export function estimateTokens(text: string): number {
  let quarters = 0;
  for (let at = 0; at < text.length; at++) quarters += text.charCodeAt(at) < 128 ? 1 : 4;
  return Math.ceil(quarters / 4);
}

/**
 * The messages between an agent and its model. When they exceed the budget, the oldest call results are dropped first.
 */
export class Conversation {
  readonly messages: Message[] = [];
  /** The input tokens that the provider's cache served in the last turn, and will probably serve again. */
  cachedTokens = 0;
  readonly #max: number;
  /** The size that the messages are trimmed to. It is less than `#max` after an overflow. */
  #budget: number;
  #size: number;
  /** The provider's count of the last request's input, and the characters that were added to it since. */
  #counted = 0;
  #uncounted: number;
  /** The results that may still be dropped, oldest first. */
  #old: ToolCallResult[] = [];
  #latest: ToolCallResult[] = [];

  /** `fixedText` is the text that is sent with every turn, such as the system prompt. */
  constructor(budget: number, fixedText: string) {
    this.#max = budget;
    this.#budget = budget;
    this.#size = estimateTokens(fixedText);
    this.#uncounted = fixedText.length;
  }

  /** A low estimate of the next request's input, so that a budget does not refuse a request that would fit it. */
  get leastInputTokens(): number {
    return Math.max(0, this.#counted + Math.floor(this.#uncounted / MOST_CHARACTERS_A_TOKEN));
  }

  /** Adds a message from another agent's conversation. */
  addEarlier(message: Message): void {
    if (message.role === 'model') this.#addReply(message.reply);
    else if (message.role === 'tool') this.addResults(message.results.map((one) => ({ ...one, isPermanent: false })));
    else this.addMessage(message);
  }

  /** Counts text that is sent with a message, but is not part of it. */
  addText(text: string): void {
    this.#size += estimateTokens(text);
    this.#uncounted += text.length;
  }

  addMessage(message: PromptMessage): void {
    const parts: MessagePart[] = typeof message.content === 'string' ? [{ text: message.content }] : message.content;
    for (const part of parts) {
      if ('text' in part) this.addText(part.text);
      else this.#size += IMAGE_TOKENS;
    }
    this.messages.push(message);
  }

  addReply(reply: Reply): void {
    const { input, cached = 0, cacheWrite = 0 } = reply.tokens;
    this.#counted = input;
    this.#uncounted = 0;
    this.cachedTokens = cached + cacheWrite;
    this.#addReply(reply);
  }

  #addReply(reply: Reply): void {
    this.addText(reply.text);
    for (const call of reply.calls) this.addText(call.name + call.arguments);
    this.messages.push({ role: 'model', reply });
    this.#old.push(...this.#latest.splice(0));
  }

  /** Adds the results of a turn's calls. A permanent result, such as a skill's instructions, is never dropped. */
  addResults(results: (ToolCallResult & { isPermanent: boolean })[]): void {
    const plain = results.map(({ id, name, text, isError, isPermanent }) => {
      const result = { id, name, text, isError };
      this.addText(result.text);
      if (!isPermanent) this.#latest.push(result);
      return result;
    });
    this.messages.push({ role: 'tool', results: plain });
  }

  /** Makes room for the next turn, and returns the number of results that were dropped or truncated. */
  trimToBudget(): number {
    const shortened = this.#trim();
    if (this.#size > this.#max) {
      fail('limit', `The conversation takes about ${this.#size} tokens, and max_context is ${this.#max}.`);
    }
    return shortened;
  }

  /** Like `trimToBudget`, for one request with less room. If it could not fit, nothing changes and this is undefined. */
  fitWithin(tokens: number): number | undefined {
    if (this.#size <= tokens) return 0;
    const spareOf = ({ text }: ToolCallResult): number =>
      Math.max(0, estimateTokens(text) - MIN_RESULT_TOKENS - estimateTokens(CUT));
    const least = [...this.#old, ...this.#latest].reduce((size, result) => size - spareOf(result), this.#size);
    if (least > tokens) return undefined;
    const budget = this.#budget;
    this.#budget = tokens;
    const shortened = this.#trim();
    this.#budget = budget;
    return shortened;
  }

  /**
   * Lowers the budget after the provider found the conversation too long. `share` is the part of it that would fit.
   * Returns the number of results that were dropped or truncated.
   */
  shrink(share: number): number {
    this.#budget = Math.floor(this.#size * share * ROOM_LEFT);
    const shortened = this.#trim();
    // Whether the rest fits is for the provider to say, since the estimate has just proved wrong.
    this.#budget = Math.max(this.#budget, this.#size);
    return shortened;
  }

  #trim(): number {
    if (this.#size <= this.#budget) return 0;
    let shortened = 0;
    while (this.#size > this.#budget * ROOM_LEFT && this.#old.length > 0) {
      shortened += this.#replace(this.#old.shift() as ToolCallResult, DROPPED);
    }
    return shortened + this.#cutLatest();
  }

  /** Truncates the latest results, longest first. The model has not seen them yet, so each one keeps its beginning. */
  #cutLatest(): number {
    let cut = 0;
    for (const result of this.#latest.toSorted((a, b) => b.text.length - a.text.length)) {
      const excess = this.#size - this.#budget;
      if (excess <= 0) break;
      const tokenLimit = Math.max(MIN_RESULT_TOKENS, estimateTokens(result.text) - excess - estimateTokens(CUT));
      cut += this.#replace(result, truncateToTokens(result.text, tokenLimit) + CUT);
    }
    return cut;
  }

  #replace(result: ToolCallResult, text: string): 0 | 1 {
    const saved = estimateTokens(result.text) - estimateTokens(text);
    if (saved <= 0) return 0;
    this.#size -= saved;
    // The provider's count no longer says how large the rest is.
    this.#counted = 0;
    this.#uncounted = 0;
    result.text = text;
    return 1;
  }
}

function truncateToTokens(text: string, tokens: number): string {
  let end = 0;
  let quarters = tokens * 4;
  for (const character of text) {
    quarters -= character.charCodeAt(0) < 128 ? 1 : 4 * character.length;
    if (quarters < 0) break;
    end += character.length;
  }
  return text.slice(0, end);
}
