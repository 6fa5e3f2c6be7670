import type { Json } from '../../../expr/value.ts';
import type { HandlerContext } from '../../tools/handler-context.ts';
import type { Endpoint, McpCall } from '../errand.ts';
import { Connection, Unsent } from './connection.ts';
import { valueOfResult } from './result.ts';

/** One connection for each server, opened by the first call and again by the first after it is lost. */
export class Pool {
  /** By endpoint, since a server's settings may differ between environments. */
  private readonly current = new Map<string, Connection>();
  private readonly open = new Set<Connection>();

  async call(call: McpCall, context: Pick<HandlerContext, 'signal' | 'idempotencyKey'>): Promise<Json> {
    const send = (): ReturnType<Connection['call']> => this.connectionFor(call.endpoint).call(call, context);
    const result = await send().catch((error) => (error instanceof Unsent ? send() : Promise.reject(error)));
    return valueOfResult(result, call);
  }

  async connect(endpoint: Endpoint, signal: AbortSignal): Promise<null> {
    await this.connectionFor(endpoint).opened(signal);
    return null;
  }

  async close(): Promise<void> {
    await Promise.all([...this.open].map((connection) => connection.close()));
  }

  private connectionFor(endpoint: Endpoint): Connection {
    const key = JSON.stringify(endpoint);
    const known = this.current.get(key);
    if (known?.takesCalls) return known;
    const connection: Connection = new Connection(endpoint, () => this.open.delete(connection));
    this.current.set(key, connection);
    this.open.add(connection);
    return connection;
  }
}
