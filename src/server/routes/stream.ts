import { finished } from 'node:stream';
import { streamSSE } from 'hono/streaming';
import { Refusal } from '../../runtime/refusal.ts';
import { revokedTokenError } from '../auth.ts';
import { HttpError } from '../errors.ts';
import type { ApiRequest, Route } from '../route.ts';
import { described, INTEGER, STRING } from '../schemas/builders.ts';
import { getVisibleRun, REVEAL_QUERY, type RevealQuery } from './runs.ts';

const MAX_STREAMS = 100;
/** How often a quiet stream looks at its token. */
const TOKEN_CHECK_INTERVAL_MS = 250;
/** Proxies drop a connection that stays silent. */
const HEARTBEAT_INTERVAL_MS = 15_000;

type StreamQuery = RevealQuery & { after?: number };
type Stream = Parameters<Parameters<typeof streamSSE>[1]>[0];

export function streamRoute(): Route<StreamQuery> {
  const open = new Map<string, number>();
  const count = (name: string, change: number): void => void open.set(name, (open.get(name) ?? 0) + change);
  return {
    id: 'streamRun',
    method: 'GET',
    path: '/api/runs/{run}/events',
    summary: "A run's timeline as it happens",
    query: {
      after: described('Leaves out so many entries. The header Last-Event-ID wins over it.', {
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
      const last = http.req.header('last-event-id') || String(query.after ?? 0);
      if (!/^\d{1,15}$/.test(last)) throw new Refusal('invalid', 'Last-Event-ID must be the id of an earlier event.');
      const { id } = await getVisibleRun(request);
      const { name } = caller.grant;
      if ((open.get(name) ?? 0) >= MAX_STREAMS) {
        throw new HttpError('too-many', `${name} has ${MAX_STREAMS} streams open, which is the limit.`);
      }
      count(name, 1);
      finished(http.env.outgoing, () => count(name, -1));
      http.header('x-accel-buffering', 'no');
      return streamSSE(http, (stream) => sendTimeline(request, id, Number(last), stream));
    },
  };
}

async function sendTimeline(
  request: ApiRequest<StreamQuery, never>,
  run: string,
  after: number,
  stream: Stream,
): Promise<void> {
  const { server, caller, query, http } = request;
  const viewer = caller.viewer(query.reveal);
  const over = new AbortController();
  const isOver = (): boolean => server.stopping.aborted || over.signal.aborted;
  finished(http.env.outgoing, () => {
    over.abort();
    stream.abort();
  });
  const timers = [
    setInterval(() => (isOver() || !caller.isStillValid()) && over.abort(), TOKEN_CHECK_INTERVAL_MS),
    setInterval(() => stream.write(':\n\n'), HEARTBEAT_INTERVAL_MS),
  ];
  try {
    let position = 0;
    for await (const entry of server.runtime.subscribe(run, over.signal, viewer)) {
      if (++position <= after) continue;
      if (isOver() || !caller.isStillValid()) break;
      await stream.writeSSE({ id: String(position), data: JSON.stringify(entry) });
    }
    if (server.stopping.aborted) return;
    if (!caller.isStillValid()) {
      const { reason: code, message } = revokedTokenError();
      await stream.writeSSE({ event: 'error', data: JSON.stringify({ error: { code, message } }) });
    } else if (!isOver()) {
      await stream.writeSSE({ event: 'end', data: JSON.stringify(await server.runtime.get(run, viewer)) });
    }
  } catch (error) {
    if (!isOver()) server.log(`The stream of run ${run} broke off: ${(error as Error).message}`);
  } finally {
    for (const timer of timers) clearInterval(timer);
  }
}
