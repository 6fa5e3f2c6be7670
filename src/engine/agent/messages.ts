// The requests and replies that pass between the interpreter and a model, in a form that is independent of any
// provider.
import type { Json, JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';

/** The request for one turn of an agent. */
export interface ModelRequest {
  /** A name under `models` in tenon.yaml. */
  model: string;
  options?: JsonObject;
  system: string;
  /** The host must read or copy this list at once, because the interpreter keeps appending to it. */
  messages: readonly Message[];
  /** How many of the messages came before the agent's first turn. */
  openingLength: number;
  /**
   * Text to send after each later message that is not the model's own. It stays in every place where it was sent, so
   * that each request starts with the one before it.
   */
  reminder?: string;
  functions: FunctionSpec[];
  /** The schema of the answer, for a provider that can enforce one. */
  output?: Schema;
}

export interface FunctionSpec {
  /**
   * The name may have any characters and any length. The host maps it to a name that the provider accepts, and back.
   */
  name: string;
  description: string;
  parameters: JsonObject;
}

export type Message = PromptMessage | { role: 'model'; reply: Reply } | { role: 'tool'; results: ToolCallResult[] };

export type PromptMessage = { role: 'system' | 'user' | 'assistant'; content: string | MessagePart[] };

/** An image is a URL or a `data:` URL. */
export type MessagePart = { text: string } | { image: string };

/** A model's reply. It is stored in journals, so its fields must never change their meaning. */
export type Reply = {
  text: string;
  calls: ToolCall[];
  finish: 'done' | 'cut_off' | 'refused';
  tokens: TokenUsage;
  /** Opaque data that the provider wants back in later turns, such as signed reasoning. */
  echo?: Json;
};

/** A call that the model asks for. `arguments` is JSON text as the model wrote it, so it may be invalid. */
export type ToolCall = { id: string; name: string; arguments: string };

/** `input` includes `cached`, the tokens read from the provider's cache, and `cacheWrite`, those written to it. */
export type TokenUsage = { input: number; output: number; cached?: number; cacheWrite?: number };

export interface ToolCallResult {
  id: string;
  name: string;
  text: string;
  isError: boolean;
}

/** The codes of the failures after which the same model, or its fallback, may be asked again. */
export const TRANSIENT_FAILURES = ['rate_limited', 'model_unavailable', 'timeout'];

/** The codes of the failures that are the model's reply, so that no other model is asked in its place. */
export const FINAL_FAILURES = ['gave_up', 'refused', 'cut_off'];

/** The code of the failure for a request that does not fit the model's context. The agent shortens it and asks again. */
export const CONTEXT_OVERFLOW = 'context_overflow';

/** What a failed request may give as `data`. */
export type ModelFailureData = {
  status?: number;
  /** The milliseconds that the provider asks to wait. */
  retry_after?: number;
  /** The reply had begun when it broke off or stalled. */
  partial?: true;
  /** The tokens that the provider counted for a reply that was of no use. */
  tokens?: TokenUsage;
  /** For an overflow: the size of the model's context and that of the request, in the model's tokens. */
  context_tokens?: number;
  request_tokens?: number;
};
