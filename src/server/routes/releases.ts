import { moveAll, unfinishedOn } from '../../runtime/bulk.ts';
import type { HistoryEntry } from '../../runtime/releases/history.ts';
import type { Route } from '../route.ts';
import { about, BOOLEAN, INTEGER, listOf, named, object, orNull, TEXT, TIME } from '../shapes/schema.ts';
import { LIMIT } from './page.ts';

const DEPLOYMENT = named(
  'Deployment',
  object<HistoryEntry>({
    number: INTEGER,
    release: TEXT,
    commit: orNull(TEXT),
    environment: orNull(TEXT),
    actor: TEXT,
    via: about('The command or the option that deployed it.', TEXT),
    at: TIME,
    active: BOOLEAN,
    unfinished_runs: about(
      'Of its release, counted at its latest deployment only. The list of runs, filtered by release, names them.',
      INTEGER,
    ),
  }),
);

const list: Route<{ limit?: number }> = {
  id: 'listReleases',
  method: 'GET',
  path: '/api/releases',
  summary: 'What is and was active',
  needs: 'read',
  query: { limit: LIMIT },
  replies: { 200: { description: 'Newest first.', schema: listOf(DEPLOYMENT) } },
  handle: ({ server, query }) => server.history(query.limit ?? LIMIT.default),
};

const cancel: Route = {
  id: 'cancelRelease',
  method: 'POST',
  path: '/api/releases/{release}/cancel',
  summary: 'Cancel every unfinished run of a release',
  needs: 'cancel',
  query: {},
  replies: {
    200: {
      description: 'The cancellations are on disk.',
      schema: object({
        runs: about('Their ids.', listOf(TEXT)),
        problems: about('Why others could not be cancelled.', listOf(TEXT)),
      }),
    },
  },
  async handle({ server: { runtime }, caller, param }) {
    const runs = await unfinishedOn(runtime, param('release'));
    const { moved, problems } = await moveAll(runs, ({ id }) => runtime.cancel(id, caller.actor));
    return { runs: moved.map(({ id }) => id), problems };
  },
};

export const RELEASE_ROUTES: Route[] = [list, cancel];
