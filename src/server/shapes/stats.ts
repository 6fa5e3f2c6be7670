import { STATUSES } from '../../runtime/service.ts';
import type {
  ArmStats,
  Counts,
  PolicyStats,
  Spread,
  Stats,
  StatsWindow,
  StepStats,
  WorkflowStats,
} from '../../runtime/stats/figures.ts';
import { KIND, TOKENS } from './run.ts';
import { about, type Fields, INTEGER, listOf, named, object, orNull, TEXT, TIME } from './schema.ts';

const SPREAD = named(
  'Spread',
  about(
    'Durations in milliseconds. The median and p95 have three digits, and are null where the count is 0.',
    object<Spread>({ count: INTEGER, total: INTEGER, median: orNull(INTEGER), p95: orNull(INTEGER) }),
  ),
);

const COUNTS: Fields<Counts> = {
  retries: INTEGER,
  fallbacks: INTEGER,
  rollbacks: INTEGER,
  undos: INTEGER,
  reopened: about('Visits to a state after the first.', INTEGER),
  turns: about('Replies of models.', INTEGER),
  tokens: TOKENS,
};

const STEP = object<StepStats>({
  step: TEXT,
  kind: TEXT,
  target: orNull(TEXT),
  releases: about('Those of the counted runs that reached it.', listOf(TEXT)),
  attempts: INTEGER,
  completed: INTEGER,
  failed: INTEGER,
  stopped: INTEGER,
  skipped: INTEGER,
  ...COUNTS,
  errors: listOf(object({ code: TEXT, count: INTEGER })),
  time: SPREAD,
  time_without_people: SPREAD,
  people: SPREAD,
});

const ARM = object<ArmStats>({
  arm: TEXT,
  runs: INTEGER,
  failed_runs: about('Those of its runs that failed, wherever they did.', INTEGER),
  taken: about('More than runs where the split is in a loop or is retried.', INTEGER),
  failed: INTEGER,
  time: SPREAD,
  tokens: TOKENS,
});

const WORKFLOW = object<WorkflowStats>({
  kind: KIND,
  name: TEXT,
  runs: INTEGER,
  statuses: object(Object.fromEntries(STATUSES.map((status) => [status, INTEGER]))),
  ...COUNTS,
  time: about(
    'Of the runs that have ended.',
    object({ elapsed: SPREAD, working: SPREAD, people: SPREAD, other: SPREAD }),
  ),
  days: about(
    'By the day, in UTC, on which they started.',
    listOf(object({ day: TEXT, runs: INTEGER, failed: INTEGER })),
  ),
  steps: listOf(named('StepStats', STEP)),
  checks_never_failed: listOf(object({ step: TEXT, passed: INTEGER })),
  splits: listOf(object({ step: TEXT, arms: listOf(named('ArmStats', ARM)) })),
  policies: listOf(
    object<PolicyStats>({ policy: orNull(TEXT), tool: TEXT, allow: INTEGER, approve: INTEGER, deny: INTEGER }),
  ),
});

export const STATS = named(
  'Stats',
  object<Stats>({
    window: object<StatsWindow>({ name: orNull(TEXT), release: orNull(TEXT), since: orNull(TIME), until: TIME }),
    first: about('When the oldest counted run started.', orNull(TIME)),
    last: orNull(TIME),
    runs: INTEGER,
    left_out: about('Runs in the window that are in no figure.', object({ pruned: INTEGER, unreadable: INTEGER })),
    workflows: listOf(named('WorkflowStats', WORKFLOW)),
  }),
);
