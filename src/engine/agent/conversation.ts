// An agent's message history, kept within its `max_context`.
import { fail } from '../exits.ts';
import type { Message, MessagePart, PromptMessage, Reply, ToolCallResult } from './messages.ts';

const DROPPED = '[Dropped to save room. Call again only if it has no effect and you still need it.]';
const CUT = '\n[Cut short to save room.]';
const IMAGE_TOKENS = 1_500;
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
  readonly #budget: number;
  #size: number;
  /** The results that may still be dropped, oldest first. */
  #old: ToolCallResult[] = [];
  #latest: ToolCallResult[] = [];

  /** `fixedText` is the text that is sent with every turn, such as the system prompt. */
  constructor(budget: number, fixedText: string) {
    this.#budget = budget;
    this.#size = estimateTokens(fixedText);
  }

  addMessage(message: PromptMessage): void {
    const parts: MessagePart[] = typeof message.content === 'string' ? [{ text: message.content }] : message.content;
    for (const part of parts) this.#size += 'text' in part ? estimateTokens(part.text) : IMAGE_TOKENS;
    this.messages.push(message);
  }

  addReply(reply: Reply): void {
    this.#size += estimateTokens(reply.text);
    for (const call of reply.calls) this.#size += estimateTokens(call.name + call.arguments);
    this.messages.push({ role: 'model', reply });
    this.#old.push(...this.#latest.splice(0));
  }

  /** Adds the results of a turn's calls. A permanent result, such as a skill's instructions, is never dropped. */
  addResults(results: (ToolCallResult & { isPermanent: boolean })[]): void {
    const plain = results.map(({ isPermanent, ...result }) => {
      this.#size += estimateTokens(result.text);
      if (!isPermanent) this.#latest.push(result);
      return result;
    });
    this.messages.push({ role: 'tool', results: plain });
  }

  /** Makes room for the next turn, and returns the number of results that were dropped or truncated. */
  trimToBudget(): number {
    let shortened = 0;
    while (this.#size > this.#budget && this.#old.length > 0) {
      shortened += this.#replace(this.#old.shift() as ToolCallResult, DROPPED);
    }
    if (this.#size > this.#budget) shortened += this.#cutLatest();
    if (this.#size > this.#budget) {
      fail('limit', `The conversation takes about ${this.#size} tokens, and max_context is ${this.#budget}.`);
    }
    return shortened;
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
