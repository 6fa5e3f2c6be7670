import type { Json } from '../../../../expr/value.ts';
import type { HandlerContext } from '../../../workers/handler-context.ts';
import type { McpCall, McpEndpoint } from '../protocol.ts';
import { McpConnection, SessionExpiredError } from './connection.ts';
import { valueOfResult } from './result.ts';

/** One connection for each server, opened by the first call and again by the first after it is lost. */
export class McpConnectionPool {
  /** By endpoint, since a server's settings may differ between environments. */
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
    await this.connectionFor(endpoint).opened(signal);
    return null;
  }

  async close(): Promise<void> {
    await Promise.all([...this.open].map((connection) => connection.close()));
  }

  private connectionFor(endpoint: McpEndpoint): McpConnection {
    const key = JSON.stringify(endpoint);
    const known = this.current.get(key);
    if (known?.takesCalls) return known;
    const connection: McpConnection = new McpConnection(endpoint, () => this.open.delete(connection));
    this.current.set(key, connection);
    this.open.add(connection);
    return connection;
  }
}
