// The routes under /api/releases, which list deployments, compare a rollout's releases and cancel the runs of a release.
import { applyToRuns, listUnfinishedRuns } from '../../runtime/core/bulk-actions.ts';
import type { DeploymentHistoryEntry, Rollout } from '../../runtime/core/releases/deployment.ts';
import type { ReleaseResults, RolloutReport } from '../../runtime/core/rollout/report.ts';
import type { Route } from '../route.ts';
import {
  arrayOf,
  BOOLEAN,
  described,
  enumOf,
  type FieldSchemas,
  INTEGER,
  NUMBER,
  named,
  nullable,
  object,
  STRING,
  TIME,
} from '../schemas/builders.ts';
import { FEEDBACK_TOTALS } from './feedback.ts';
import { PAGE_LIMIT } from './run-responses.ts';

const ROLLOUT: FieldSchemas<Rollout> = {
  id: described('The number of the deployment that began it.', INTEGER),
  status: enumOf(['candidate', 'withdrawn']),
  share: described('The percentage of new runs that start on the candidate.', NUMBER),
  runs: described('It is promoted once this many of its runs have ended, or at the time `until`.', INTEGER),
  until: TIME,
  'reason?': described('Why it was withdrawn.', STRING),
};

const RELEASE_RESULTS = named(
  'ReleaseResults',
  object<ReleaseResults>({
    release: STRING,
    commit: nullable(STRING),
    runs: described('Those that were started during the rollout, and have completed or failed.', INTEGER),
    failed: INTEGER,
    'feedback?': FEEDBACK_TOTALS,
    'cost?': NUMBER,
    elapsed: described('Their milliseconds, added up.', NUMBER),
  }),
);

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
    'rollout?': described('Set if this made the release a candidate, or withdrew it.', object<Rollout>(ROLLOUT)),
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

const rollout: Route = {
  id: 'getRollout',
  method: 'GET',
  path: '/api/releases/rollout',
  summary: 'Compare the candidate with the active release',
  requiredRight: 'read',
  query: {},
  responses: {
    200: {
      description: 'Null unless the latest deployment is a candidate or its withdrawal.',
      schema: nullable(
        object<RolloutReport>({
          ...ROLLOUT,
          undecided: described('It looks worse, but for too few users to be sure, and is not promoted.', BOOLEAN),
          active: RELEASE_RESULTS,
          candidate: RELEASE_RESULTS,
        }),
      ),
    },
  },
  handle: ({ server }) => server.rollout(),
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

export const RELEASE_ROUTES: Route[] = [list, rollout, cancel];
