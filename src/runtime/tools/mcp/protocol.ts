// What a release's MCP client is given. The client may be much older than the engine, so fields keep their meaning.
import type { JsonObject } from '../../../expr/value.ts';

/** A server with its expressions computed. */
export interface McpEndpoint {
  name: string;
  argv?: string[];
  env?: Record<string, string>;
  url?: string;
  headers?: Record<string, string>;
  valueBytes: number;
}

export interface McpCall {
  endpoint: McpEndpoint;
  tool: string;
  input: JsonObject;
  /** The tool's `output` is an object or a list, so text that is JSON is read as such. */
  structured: boolean;
}

/** The client answers with an `Outcome`. */
export type McpClientRequest = McpCall | { connect: McpEndpoint } | 'close';

/** The key of a request's `_meta` under which Tenon sends and takes an idempotency key. */
export const IDEMPOTENCY_KEY = 'tenon/idempotency-key';
