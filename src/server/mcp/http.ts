import type { ApiCaller } from '../auth.ts';
import type { ServerContext } from '../context.ts';
import { HttpError, serverStoppingError } from '../errors.ts';
import { maxMessageBytes, parseBody, readBody } from '../request.ts';
import type { HttpContext } from '../route.ts';
import { createMcpHandler } from './sdk.packed.ts';
import { createMcpServer } from './server.ts';

const LOOPBACK_ORIGIN = /^https?:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/;

/** One request to /mcp. No session is kept, so each request is judged by its own token and the release then active. */
export async function handleMcpRequest(server: ServerContext, caller: ApiCaller, http: HttpContext): Promise<Response> {
  const origin = http.req.header('origin');
  if (origin !== undefined && !LOOPBACK_ORIGIN.test(origin)) {
    throw new HttpError('forbidden', 'A web page of another machine may not use /mcp.');
  }
  caller.require('start', 'use /mcp');
  const parsedBody = parseBody(await readBody(http.env, maxMessageBytes(server.active().plan)), 'refuse');
  const confirm = (): void => caller.requireValidToken();
  confirm();
  if (server.stopping.aborted) throw serverStoppingError();
  const desk = { ...server, person: caller.actor, confirm };
  // Nothing is ever published, so no stream is held open for it.
  const handler = createMcpHandler(() => createMcpServer(desk), { maxSubscriptions: 0 });
  const { url, method, headers, signal } = http.req.raw;
  return handler.fetch(new Request(url, { method, headers, signal }), { parsedBody });
}
