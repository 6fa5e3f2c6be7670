// `GET /api/stats`, which computes statistics from the timelines of runs, and the JSON Schema of its response.
import { Refusal } from '../../runtime/core/refusal.ts';
import { RUN_STATUSES } from '../../runtime/core/runtime.ts';
import type {
  ArmStats,
  DurationStats,
  EventCounts,
  PolicyStats,
  ReleaseStats,
  Stats,
  StatsWindow,
  StepStats,
  WorkflowStats,
} from '../../runtime/observe/stats/types.ts';
import { parseStatsWindow, type StatsFilter, TIME_FORMAT_HINT } from '../../runtime/observe/stats/window.ts';
import type { Route } from '../route.ts';
import {
  arrayOf,
  described,
  type FieldSchemas,
  INTEGER,
  named,
  nullable,
  object,
  STRING,
  TIME,
} from '../schemas/builders.ts';
import { COST, KIND, TOKENS } from '../schemas/run.ts';
import { FEEDBACK_TOTALS } from './feedback.ts';

const DURATION_STATS = named(
  'Spread',
  described(
    'Durations in milliseconds. The median and p95 have three digits, and are null where the count is 0.',
    object<DurationStats>({ count: INTEGER, total: INTEGER, median: nullable(INTEGER), p95: nullable(INTEGER) }),
  ),
);

const COUNTS: FieldSchemas<EventCounts> = {
  retries: INTEGER,
  fallbacks: INTEGER,
  rollbacks: INTEGER,
  undos: INTEGER,
  reopened: described('Visits to a state after the first.', INTEGER),
  turns: described('Replies of models.', INTEGER),
  tokens: TOKENS,
  'cost?': COST,
};

const STEP = object<StepStats>({
  step: STRING,
  kind: STRING,
  target: nullable(STRING),
  releases: described('Those of the counted runs that reached it.', arrayOf(STRING)),
  attempts: INTEGER,
  completed: INTEGER,
  failed: INTEGER,
  stopped: INTEGER,
  skipped: INTEGER,
  ...COUNTS,
  errors: arrayOf(object({ code: STRING, count: INTEGER })),
  time: DURATION_STATS,
  time_without_people: DURATION_STATS,
  people: DURATION_STATS,
});

const ARM = object<ArmStats>({
  arm: STRING,
  runs: INTEGER,
  failed_runs: described('Those of its runs that failed, wherever they did.', INTEGER),
  taken: described('More than runs where the split is in a loop or is retried.', INTEGER),
  failed: INTEGER,
  time: DURATION_STATS,
  tokens: TOKENS,
  'cost?': COST,
});

const CONVERSATION_COUNTS = {
  'conversations?': described('The stored conversations that the counted runs belong to.', INTEGER),
  'messages?': described("The users' messages in them.", INTEGER),
};

const WORKFLOW = object<WorkflowStats>({
  kind: KIND,
  name: STRING,
  runs: INTEGER,
  statuses: object(Object.fromEntries(RUN_STATUSES.map((status) => [status, INTEGER]))),
  ...CONVERSATION_COUNTS,
  ...COUNTS,
  time: described(
    'Of the runs that have ended.',
    object({ elapsed: DURATION_STATS, working: DURATION_STATS, people: DURATION_STATS, other: DURATION_STATS }),
  ),
  days: described(
    'By the day, in UTC, on which they started.',
    arrayOf(object({ day: STRING, runs: INTEGER, failed: INTEGER })),
  ),
  releases: arrayOf(
    object<ReleaseStats>({
      release: STRING,
      runs: INTEGER,
      failed: INTEGER,
      'feedback?': FEEDBACK_TOTALS,
      'cost?': COST,
    }),
  ),
  steps: arrayOf(named('StepStats', STEP)),
  checks_never_failed: arrayOf(object({ step: STRING, passed: INTEGER })),
  splits: arrayOf(object({ step: STRING, arms: arrayOf(named('ArmStats', ARM)) })),
  policies: arrayOf(
    object<PolicyStats>({ policy: nullable(STRING), tool: STRING, allow: INTEGER, approve: INTEGER, deny: INTEGER }),
  ),
});

const STATS = named(
  'Stats',
  object<Stats>({
    window: object<StatsWindow>({
      name: nullable(STRING),
      release: nullable(STRING),
      since: nullable(TIME),
      until: TIME,
    }),
    first: described('When the oldest counted run started.', nullable(TIME)),
    last: nullable(TIME),
    runs: INTEGER,
    ...CONVERSATION_COUNTS,
    left_out: described('Runs in the window that are in no figure.', object({ pruned: INTEGER, unreadable: INTEGER })),
    'cost?': COST,
    workflows: arrayOf(named('WorkflowStats', WORKFLOW)),
  }),
);

export function statsRoute(): Route<StatsFilter> {
  // Requests are queued, so that many of them slow the runs down no more than one does.
  let queue: Promise<unknown> = Promise.resolve();
  return {
    id: 'getStats',
    method: 'GET',
    path: '/api/stats',
    summary: 'Where time, money and failures go, by workflow and step',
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
