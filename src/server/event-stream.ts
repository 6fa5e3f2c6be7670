// Responses that are server-sent events. They are written straight to Node's response, since a reply has hundreds of
// small events, and a web stream would cost more for each than everything else does.
import { once } from 'node:events';
import { type ApiCaller, revokedTokenError } from './auth.ts';
import { HttpError } from './errors.ts';
import type { ApiRequest, HttpContext } from './route.ts';

/** How often a stream checks that its token has not been revoked. */
const TOKEN_CHECK_INTERVAL_MS = 250;
/** A stream sends a comment this often, because proxies drop a connection that stays silent. */
const HEARTBEAT_INTERVAL_MS = 15_000;
const HEADERS = { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' };

export interface EventSource {
  headers?: Record<string, string>;
  /** Yields the text of events, and ends early when the signal aborts. */
  events(signal: AbortSignal): AsyncIterable<string>;
  /** The text of the last events of a stream whose token was revoked. */
  errorEvents(error: HttpError): string;
}

/** The text of an event that has only JSON data. */
export const dataEvent = (data: unknown): string => `data: ${JSON.stringify(data)}\n\n`;

/** Limits how many responses of one sort each caller has open. Each user of a back end counts separately. */
export class StreamLimit {
  readonly #max: number;
  readonly #open = new Map<string, number>();

  constructor(max: number) {
    this.#max = max;
  }

  /** Counts the request until its response is closed. */
  admit({ actor: { name, user } }: ApiCaller, { env: { outgoing } }: HttpContext): void {
    const key = JSON.stringify([name, user]);
    const count = (): number => this.#open.get(key) ?? 0;
    if (count() >= this.#max)
      throw new HttpError('too-many', `${user ?? name} has ${this.#max} streams open, which is the limit.`);
    if (outgoing.closed) return;
    this.#open.set(key, count() + 1);
    outgoing.on('close', () => (count() > 1 ? this.#open.set(key, count() - 1) : this.#open.delete(key)));
  }
}

/** Returns a signal that aborts when the response is closed, or, with an `HttpError`, when its token is revoked. */
export function watchCaller({ caller, http, server }: ApiRequest<unknown, unknown>): AbortSignal {
  const { outgoing } = http.env;
  if (outgoing.closed) return AbortSignal.abort(null);
  const controller = new AbortController();
  const timer = setInterval(() => {
    if (!server.stopping.aborted && !caller.isStillValid()) controller.abort(revokedTokenError());
  }, TOKEN_CHECK_INTERVAL_MS);
  outgoing.on('close', () => {
    clearInterval(timer);
    controller.abort(null);
  });
  return controller.signal;
}

/** Sends events until they end, the client leaves or its token is revoked. The source is read only as fast as the client. */
export async function sendEvents(
  request: ApiRequest<unknown, unknown>,
  source: EventSource,
): Promise<Response | undefined> {
  const { server, http } = request;
  const { incoming, outgoing } = http.env;
  const headers = { ...HEADERS, ...source.headers };
  if (incoming.method === 'HEAD') return new Response(null, { headers });
  const signal = watchCaller(request);
  const heartbeat = setInterval(() => outgoing.writableNeedDrain || outgoing.write(':\n\n'), HEARTBEAT_INTERVAL_MS);
  // An empty write sends the head, together with any events that are ready.
  outgoing.writeHead(200, headers).write('');
  try {
    for await (const text of source.events(signal)) {
      if (signal.aborted) break;
      if (!outgoing.write(text)) await once(outgoing, 'drain', { signal });
    }
  } catch (error) {
    if (!signal.aborted && !server.stopping.aborted)
      server.log(`The stream of ${http.req.path} broke off: ${(error as Error).message}`);
  }
  clearInterval(heartbeat);
  outgoing.end(signal.reason instanceof HttpError ? source.errorEvents(signal.reason) : undefined);
  return undefined;
}
