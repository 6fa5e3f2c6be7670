// `GET /api/runs/{run}/events`, which streams a run's timeline as server-sent events.
import { Refusal } from '../../runtime/core/refusal.ts';
import { RUN_RIGHTS } from '../../runtime/core/token.ts';
import { revokedTokenError } from '../auth.ts';
import { errorBody, type HttpError } from '../errors.ts';
import { dataEvent, StreamLimit, sendEvents } from '../event-stream.ts';
import type { ApiRequest, Route } from '../route.ts';
import { described, INTEGER } from '../schemas/builders.ts';
import { getVisibleRun, REVEAL_QUERY, type RevealQuery } from './runs.ts';

const OPEN_STREAMS = new StreamLimit(100);

type StreamQuery = RevealQuery & { after?: number };

export const STREAM_ROUTE: Route<StreamQuery> = {
  id: 'streamRun',
  method: 'GET',
  path: '/api/runs/{run}/events',
  summary: "A run's timeline as it happens",
  requiredRight: RUN_RIGHTS,
  takesUser: true,
  query: {
    after: described('How many entries to skip. The Last-Event-ID header overrides this.', { ...INTEGER, minimum: 0 }),
    ...REVEAL_QUERY,
  },
  responses: {
    200: {
      description:
        'Server-sent events. Each message is a TimelineEntry, whose id counts from 1. The last event is `end`, ' +
        'with the Run, or `error`, with a Problem. After a stream that breaks off without either, connect again.',
      streams: true,
    },
  },
  errorCodes: ['unknown', 'too-many'],
  async handle(request) {
    const { caller, http, query } = request;
    const lastEventId = http.req.header('last-event-id') || String(query.after ?? 0);
    if (!/^\d{1,15}$/.test(lastEventId))
      throw new Refusal('invalid', 'Last-Event-ID must be the id of an earlier event.');
    const { id } = await getVisibleRun(request);
    OPEN_STREAMS.admit(caller, http);
    return sendEvents(request, {
      events: (signal) => timelineEvents(request, id, Number(lastEventId), signal),
      errorEvents,
    });
  },
};

const errorEvents = (error: HttpError): string => `event: error\n${dataEvent(errorBody(error, STREAM_ROUTE.path))}`;

/** Yields the entries after the first `after`, until the run ends. */
async function* timelineEvents(
  { server, caller, query }: ApiRequest<StreamQuery, never>,
  run: string,
  after: number,
  signal: AbortSignal,
): AsyncIterable<string> {
  const viewer = caller.viewer(query.reveal);
  let position = 0;
  for await (const entry of server.runtime.subscribe(run, signal, viewer)) {
    if (++position <= after) continue;
    if (server.stopping.aborted || !caller.isStillValid()) break;
    yield `id: ${position}\n${dataEvent(entry)}`;
  }
  if (server.stopping.aborted || signal.aborted) return;
  if (caller.isStillValid()) yield `event: end\n${dataEvent(await server.runtime.get(run, viewer))}`;
  else yield errorEvents(revokedTokenError());
}
