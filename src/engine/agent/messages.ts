// The requests and replies that pass between the interpreter and a model, in a form that is independent of any
// provider.
import type { Json, JsonObject } from '../../expr/value.ts';

/** The request for one turn of an agent. */
export interface ModelRequest {
  /** A name under `models` in tenon.yaml. */
  model: string;
  options?: JsonObject;
  system: string;
  /** The host must read or copy this list at once, because the interpreter keeps appending to it. */
  messages: readonly Message[];
  /** Text to send after the messages, in the user's role. */
  reminder?: string;
  functions: FunctionSpec[];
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

export type TokenUsage = { input: number; output: number };

export interface ToolCallResult {
  id: string;
  name: string;
  text: string;
  isError: boolean;
}

/** The codes of model failures that are worth retrying. `data.retry_after` may give the milliseconds to wait. */
export const TRANSIENT_FAILURES = ['rate_limited', 'model_unavailable', 'timeout'];
