// The requests that a release's MCP client receives. The client may be much older than the engine, so no field may
// change its meaning.
import type { JsonObject } from '../../../expr/value.ts';

/** The settings of an MCP server, with their expressions evaluated. */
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
  /** The tool declares an object or a list as its `output`, so a text result is parsed as JSON. */
  structured: boolean;
}

/** The client answers with an `Outcome`. */
export type McpClientRequest = McpCall | { connect: McpEndpoint } | 'close';

/** The key of a request's `_meta` under which Tenon sends and takes an idempotency key. */
export const IDEMPOTENCY_KEY = 'tenon/idempotency-key';
