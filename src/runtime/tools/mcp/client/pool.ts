import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import type { Json, JsonObject } from '../../../../expr/value.ts';
import { CallError } from '../../../calls/failure.ts';
import type { HandlerContext } from '../../../workers/handler-context.ts';
import type { McpCall, McpEndpoint } from '../protocol.ts';
import { McpConnection, SessionExpiredError } from './connection.ts';
import { parseExactJson } from './transport.ts';

/** Keeps one connection to each MCP server. A connection is opened by the first call, and reopened if it is lost. */
export class McpConnectionPool {
  /** The key is the whole endpoint, since a server's settings may differ between environments. */
  private readonly current = new Map<string, McpConnection>();
  private readonly open = new Set<McpConnection>();

  async call(call: McpCall, context: Pick<HandlerContext, 'signal' | 'idempotencyKey'>): Promise<Json> {
    const send = (): ReturnType<McpConnection['call']> => this.connectionFor(call.endpoint).call(call, context);
    const result = await send().catch((error) =>
      error instanceof SessionExpiredError ? send() : Promise.reject(error),
    );
    return valueOfResult(result, call);
  }

  async connect(endpoint: McpEndpoint, signal: AbortSignal): Promise<null> {
    await this.connectionFor(endpoint).untilOpen(signal);
    return null;
  }

  async close(): Promise<void> {
    await Promise.all([...this.open].map((connection) => connection.close()));
  }

  private connectionFor(endpoint: McpEndpoint): McpConnection {
    const key = JSON.stringify(endpoint);
    const known = this.current.get(key);
    if (known?.acceptsCalls) return known;
    const connection: McpConnection = new McpConnection(endpoint, () => this.open.delete(connection));
    this.current.set(key, connection);
    this.open.add(connection);
    return connection;
  }
}

/** Turns an MCP result into the step's: its structured content, or else its text, or else its content grouped by kind. */
function valueOfResult(result: CallToolResult, { endpoint, tool, structured }: McpCall): Json {
  const { content = [], isError } = result;
  const data = result.structuredContent as Json | undefined;
  const text = content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
  if (isError) {
    const message = `The tool ${tool} of the server ${endpoint.name} failed${text ? `: ${text}` : '.'}`;
    throw new CallError('tool_error', message, data === undefined ? undefined : { data });
  }
  if (data !== undefined && data !== null) return data;
  if (content.every((block) => block.type === 'text')) {
    if (!structured) return content.length === 0 ? null : text;
    const parsed = /^\s*[[{]/.test(text) ? parseExactJson(text) : undefined;
    if (parsed !== undefined) return parsed;
  }
  const urlsOf = (type: 'image' | 'audio'): string[] =>
    content.flatMap((block) => (block.type === type ? `data:${block.mimeType};base64,${block.data}` : []));
  return { text, images: urlsOf('image'), audio: urlsOf('audio'), resources: content.flatMap(resourcesOf) };
}

function resourcesOf(block: ContentBlock): JsonObject[] {
  const resource = block.type === 'resource' ? block.resource : block.type === 'resource_link' ? block : undefined;
  if (!resource) return [];
  const { type: _, _meta, ...fields } = resource as JsonObject;
  return [fields];
}
