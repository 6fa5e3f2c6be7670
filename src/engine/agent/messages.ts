import type { Json, JsonObject } from '../../expr/value.ts';

/** One turn's question to a model, in no provider's format. */
export interface ModelRequest {
  /** A name under `models`. */
  model: string;
  options?: JsonObject;
  system: string;
  /** Read it at once: the interpreter goes on adding to this list. */
  messages: readonly Message[];
  /** To be said after the messages, as the user. */
  reminder?: string;
  functions: FunctionSpec[];
}

export interface FunctionSpec {
  /** In any script and of any length: fitting it to a provider's rules, and back, is the host's job. */
  name: string;
  description: string;
  parameters: JsonObject;
}

export type Message = PromptMessage | { role: 'model'; reply: Reply } | { role: 'tool'; results: ToolCallResult[] };

export type PromptMessage = { role: 'system' | 'user' | 'assistant'; content: string | MessagePart[] };

/** An image is a URL or a `data:` URL. */
export type MessagePart = { text: string } | { image: string };

/** What a host answers a question with. It is in journals: its fields may never change their meaning. */
export type Reply = {
  text: string;
  calls: ToolCall[];
  finish: 'done' | 'cut_off' | 'refused';
  tokens: TokenUsage;
  /** Whatever the provider wants back in later turns, such as signed reasoning. */
  echo?: Json;
};

/** `arguments` is JSON text as the model wrote it, so it may be broken. */
export type ToolCall = { id: string; name: string; arguments: string };

export type TokenUsage = { input: number; output: number };

export interface ToolCallResult {
  id: string;
  name: string;
  text: string;
  isError: boolean;
}

/** The codes of failures that may pass by themselves. `data.retry_after` may give the milliseconds to wait. */
export const TRANSIENT_FAILURES = ['rate_limited', 'model_unavailable', 'timeout'];
