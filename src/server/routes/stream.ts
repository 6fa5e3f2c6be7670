// `GET /api/runs/{run}/events`, which streams a run's timeline as server-sent events.
import { finished } from 'node:stream';
import { streamSSE } from 'hono/streaming';
import { Refusal } from '../../runtime/core/refusal.ts';
import { revokedTokenError } from '../auth.ts';
import { HttpError } from '../errors.ts';
import type { ApiRequest, Route } from '../route.ts';
import { described, INTEGER, STRING } from '../schemas/builders.ts';
import { getVisibleRun, REVEAL_QUERY, type RevealQuery } from './runs.ts';

/** The most streams that one token may have open. */
const MAX_STREAMS = 100;
/** How often an idle stream checks that its token has not been revoked. */
const TOKEN_CHECK_INTERVAL_MS = 250;
/** An idle stream sends a comment this often, because proxies drop a connection that stays silent. */
const HEARTBEAT_INTERVAL_MS = 15_000;

type StreamQuery = RevealQuery & { after?: number };
type Stream = Parameters<Parameters<typeof streamSSE>[1]>[0];

export function streamRoute(): Route<StreamQuery> {
  const openStreams = new Map<string, number>();
  const adjustCount = (name: string, change: number): void =>
    void openStreams.set(name, (openStreams.get(name) ?? 0) + change);
  return {
    id: 'streamRun',
    method: 'GET',
    path: '/api/runs/{run}/events',
    summary: "A run's timeline as it happens",
    query: {
      after: described('How many entries to skip. The Last-Event-ID header overrides this.', {
        ...INTEGER,
        minimum: 0,
      }),
      ...REVEAL_QUERY,
    },
    responses: {
      200: {
        description:
          'Server-sent events. Each message is a TimelineEntry, whose id counts from 1. The last event is `end`, ' +
          'with the Run, or `error`, with a Problem. After a stream that breaks off without either, connect again.',
        type: 'text/event-stream',
        schema: STRING,
      },
    },
    errorCodes: ['forbidden', 'unknown', 'too-many'],
    async handle(request) {
      const { caller, http, query } = request;
      const lastEventId = http.req.header('last-event-id') || String(query.after ?? 0);
      if (!/^\d{1,15}$/.test(lastEventId))
        throw new Refusal('invalid', 'Last-Event-ID must be the id of an earlier event.');
      const { id } = await getVisibleRun(request);
      const { name } = caller.grant;
      if ((openStreams.get(name) ?? 0) >= MAX_STREAMS) {
        throw new HttpError('too-many', `${name} has ${MAX_STREAMS} streams open, which is the limit.`);
      }
      adjustCount(name, 1);
      finished(http.env.outgoing, () => adjustCount(name, -1));
      http.header('x-accel-buffering', 'no');
      return streamSSE(http, (stream) => sendTimeline(request, id, Number(lastEventId), stream));
    },
  };
}

/** Sends the entries after the first `after`, until the run ends, the client leaves or its token is revoked. */
async function sendTimeline(
  request: ApiRequest<StreamQuery, never>,
  run: string,
  after: number,
  stream: Stream,
): Promise<void> {
  const { server, caller, query, http } = request;
  const viewer = caller.viewer(query.reveal);
  const controller = new AbortController();
  const shouldStop = (): boolean => server.stopping.aborted || controller.signal.aborted;
  finished(http.env.outgoing, () => {
    controller.abort();
    stream.abort();
  });
  const timers = [
    setInterval(() => (shouldStop() || !caller.isStillValid()) && controller.abort(), TOKEN_CHECK_INTERVAL_MS),
    setInterval(() => stream.write(':\n\n'), HEARTBEAT_INTERVAL_MS),
  ];
  try {
    let position = 0;
    for await (const entry of server.runtime.subscribe(run, controller.signal, viewer)) {
      if (++position <= after) continue;
      if (shouldStop() || !caller.isStillValid()) break;
      await stream.writeSSE({ id: String(position), data: JSON.stringify(entry) });
    }
    if (server.stopping.aborted) return;
    if (!caller.isStillValid()) {
      const { reason: code, message } = revokedTokenError();
      await stream.writeSSE({ event: 'error', data: JSON.stringify({ error: { code, message } }) });
    } else if (!shouldStop()) {
      await stream.writeSSE({ event: 'end', data: JSON.stringify(await server.runtime.get(run, viewer)) });
    }
  } catch (error) {
    if (!shouldStop()) server.log(`The stream of run ${run} broke off: ${(error as Error).message}`);
  } finally {
    for (const timer of timers) clearInterval(timer);
  }
}
