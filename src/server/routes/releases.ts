// The routes under /api/releases, which list deployments and cancel the runs of a release.
import { applyToRuns, listUnfinishedRuns } from '../../runtime/core/bulk-actions.ts';
import type { DeploymentHistoryEntry } from '../../runtime/core/releases/deployment.ts';
import type { Route } from '../route.ts';
import { arrayOf, BOOLEAN, described, INTEGER, named, nullable, object, STRING, TIME } from '../schemas/builders.ts';
import { PAGE_LIMIT } from './run-responses.ts';

const DEPLOYMENT = named(
  'Deployment',
  object<DeploymentHistoryEntry>({
    number: INTEGER,
    release: STRING,
    commit: nullable(STRING),
    environment: nullable(STRING),
    actor: STRING,
    via: described('The command or the option that deployed it.', STRING),
    at: TIME,
    active: BOOLEAN,
    unfinished_runs: described(
      'Of its release, counted at its latest deployment only. The list of runs, filtered by release, names them.',
      INTEGER,
    ),
  }),
);

const list: Route<{ limit?: number }> = {
  id: 'listReleases',
  method: 'GET',
  path: '/api/releases',
  summary: 'List deployments, newest first',
  requiredRight: 'read',
  query: { limit: PAGE_LIMIT },
  responses: { 200: { description: 'Newest first.', schema: arrayOf(DEPLOYMENT) } },
  handle: ({ server, query }) => server.history(query.limit ?? PAGE_LIMIT.default),
};

const cancel: Route = {
  id: 'cancelRelease',
  method: 'POST',
  path: '/api/releases/{release}/cancel',
  summary: 'Cancel every unfinished run of a release',
  requiredRight: 'cancel',
  query: {},
  responses: {
    200: {
      description: 'The cancellations are on disk.',
      schema: object({
        runs: described('Their ids.', arrayOf(STRING)),
        problems: described('Why others could not be cancelled.', arrayOf(STRING)),
      }),
    },
  },
  async handle({ server: { runtime }, caller, param }) {
    const runs = await listUnfinishedRuns(runtime, param('release'));
    const { succeeded, problems } = await applyToRuns(runs, ({ id }) => runtime.cancel(id, caller.actor));
    return { runs: succeeded.map(({ id }) => id), problems };
  },
};

export const RELEASE_ROUTES: Route[] = [list, cancel];
