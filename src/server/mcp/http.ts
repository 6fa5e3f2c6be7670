import type { ApiCaller } from '../auth.ts';
import type { ServerContext } from '../context.ts';
import { HttpError, serverStoppingError } from '../errors.ts';
import { maxMessageBytes, parseBody, readBody } from '../request.ts';
import type { HttpContext } from '../route.ts';
import { createMcpHandler } from './sdk.packed.ts';
import { createMcpServer } from './server.ts';

const LOOPBACK_ORIGIN = /^https?:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/;

/**
 * Handles one request to /mcp. The server keeps no MCP session, so each request is checked against its own token and
 * uses the release that is active at that moment.
 */
export async function handleMcpRequest(server: ServerContext, caller: ApiCaller, http: HttpContext): Promise<Response> {
  const origin = http.req.header('origin');
  if (origin !== undefined && !LOOPBACK_ORIGIN.test(origin)) {
    throw new HttpError('forbidden', 'A web page of another machine may not use /mcp.');
  }
  caller.require('start', 'use /mcp');
  const parsedBody = parseBody(await readBody(http.env, maxMessageBytes(server.active().plan)), 'refuse');
  const requireValidToken = (): void => caller.requireValidToken();
  requireValidToken();
  if (server.stopping.aborted) throw serverStoppingError();
  const context = { ...server, user: caller.actor, requireValidToken };
  // The server sends no notifications, so it holds no streams open for them.
  const handler = createMcpHandler(() => createMcpServer(context), { maxSubscriptions: 0 });
  const { url, method, headers, signal } = http.req.raw;
  return handler.fetch(new Request(url, { method, headers, signal }), { parsedBody });
}
