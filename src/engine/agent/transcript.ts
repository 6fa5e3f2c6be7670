// The messages that an agent sends to its model, kept within its `max_context`.
import { fail } from '../exits.ts';
import type { Message, PromptMessage, Reply, ToolCallResult } from './messages.ts';

export const DROPPED = '[Dropped to save room. Call again only if it has no effect and you still need it.]';
export const CUT = '\n[Cut short to save room.]';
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

/** The texts of a message that take up room. An image has none, and is undefined. */
function textsOf(message: Message): (string | undefined)[] {
  if (message.role === 'tool') return message.results.map(({ text }) => text);
  if (message.role === 'model')
    return [message.reply.text, ...message.reply.calls.map((call) => call.name + call.arguments)];
  const { content } = message;
  return typeof content === 'string' ? [content] : content.map((part) => ('text' in part ? part.text : undefined));
}

export function tokensOfMessages(messages: readonly Message[]): number {
  let tokens = 0;
  for (const message of messages) {
    for (const text of textsOf(message)) tokens += text === undefined ? IMAGE_TOKENS : estimateTokens(text);
  }
  return tokens;
}

/**
 * The messages between an agent and its model. When they exceed the budget, the oldest rounds of a conversation's
 * history are dropped first, and then the oldest call results.
 */
export class Transcript {
  readonly messages: Message[] = [];
  /** How many of the messages came before the agent's first turn. */
  openingLength = 0;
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
  /** The rounds of the history, oldest first, and the index of their first message. */
  #history: Message[][] = [];
  #historyStart = 0;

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

  /** How many tokens of history can be added with room to spare. */
  get roomForHistory(): number {
    return this.#budget * ROOM_LEFT - this.#size;
  }

  /** The messages of this run alone. */
  get withoutHistory(): Message[] {
    return this.messages.toSpliced(this.#historyStart, this.#history.flat().length);
  }

  /** Adds a message before the agent's first turn: its prompt, or one from the agent that handed over. */
  addOpening(message: Message): void {
    if (message.role === 'model') this.#addReply(message.reply);
    else if (message.role === 'tool') this.addResults(message.results.map((one) => ({ ...one, isPermanent: false })));
    else this.addMessage(message);
    this.openingLength++;
  }

  /** Puts a conversation's earlier rounds before the opening messages, but after those of the system. */
  addHistory(rounds: Message[][]): void {
    const start = this.messages.findIndex(({ role }) => role !== 'system');
    this.#history = rounds;
    this.#historyStart = start < 0 ? this.messages.length : start;
    const later = this.messages.splice(this.#historyStart);
    for (const message of rounds.flat()) {
      this.#append(message);
      this.openingLength++;
    }
    this.messages.push(...later);
  }

  /** Counts text that is sent with a message, but is not part of it. */
  addText(text: string): void {
    this.#size += estimateTokens(text);
    this.#uncounted += text.length;
  }

  addMessage(message: PromptMessage): void {
    this.#append(message);
  }

  #append(message: Message): void {
    for (const text of textsOf(message)) {
      if (text === undefined) this.#size += IMAGE_TOKENS;
      else this.addText(text);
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
    this.#append({ role: 'model', reply });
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
    const ownSize = this.#size - tokensOfMessages(this.#history.flat());
    const least = [...this.#old, ...this.#latest].reduce((size, result) => size - spareOf(result), ownSize);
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
    let shortened = this.#dropHistory();
    while (this.#size > this.#budget * ROOM_LEFT && this.#old.length > 0) {
      shortened += this.#replace(this.#old.shift() as ToolCallResult, DROPPED);
    }
    return shortened + this.#cutLatest();
  }

  /** Drops the oldest rounds until there is room to spare, and returns their number. */
  #dropHistory(): number {
    let [rounds, messages] = [0, 0];
    for (const round of this.#history) {
      if (this.#size <= this.#budget * ROOM_LEFT) break;
      this.#reduceSize(tokensOfMessages(round));
      rounds++;
      messages += round.length;
    }
    this.#history.splice(0, rounds);
    this.messages.splice(this.#historyStart, messages);
    this.openingLength -= messages;
    return rounds;
  }

  #reduceSize(tokens: number): void {
    this.#size -= tokens;
    // The provider's count no longer says how large the rest is.
    this.#counted = 0;
    this.#uncounted = 0;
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
    this.#reduceSize(saved);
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
