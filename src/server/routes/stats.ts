import { Refusal } from '../../runtime/core/refusal.ts';
import { parseStatsWindow, type StatsFilter, TIME_FORMAT_HINT } from '../../runtime/observe/stats/window.ts';
import type { Route } from '../route.ts';
import { described, STRING } from '../schemas/builders.ts';
import { STATS } from '../schemas/stats.ts';

/** `GET /api/stats`, which computes statistics from the timelines of runs. */
export function statsRoute(): Route<StatsFilter> {
  // Requests are queued, so that many of them slow the runs down no more than one does.
  let queue: Promise<unknown> = Promise.resolve();
  return {
    id: 'getStats',
    method: 'GET',
    path: '/api/stats',
    summary: 'Where time and failures go, by workflow and step',
    requiredRight: 'read',
    query: {
      name: described('Only runs of this workflow.', STRING),
      release: described("A release's id, or a start of it.", STRING),
      since: described(`Only runs that started from then on: ${TIME_FORMAT_HINT}.`, STRING),
      until: described('Only runs that started before then.', STRING),
    },
    responses: { 200: { description: 'The figures, and the window that they cover.', schema: STATS } },
    errorCodes: ['conflict'],
    handle({ server, query, http }) {
      const window = parseStatsWindow(query);
      const signal = AbortSignal.any([server.stopping, http.req.raw.signal]);
      const stats = queue.then(() => server.stats(window, signal));
      queue = stats.catch(() => {});
      return stats.catch((error) => {
        throw signal.aborted ? new Refusal('conflict', 'The server is stopping.') : error;
      });
    },
  };
}
