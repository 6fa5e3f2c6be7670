// The JSON Schemas of runs, waits and timeline entries in the API's responses.
import type { Failure } from '../../engine/outcome.ts';
import { KINDS } from '../../plan/reference.ts';
import {
  RUN_STATUSES,
  type Run,
  type TimelineEvent,
  WAIT_STATUSES,
  type Wait,
  type WaitOutcome,
} from '../../runtime/core/runtime.ts';
import {
  ANY,
  arrayOf,
  BOOLEAN,
  described,
  enumOf,
  type FieldSchemas,
  INTEGER,
  named,
  nullable,
  object,
  STRING,
  TIME,
} from './builders.ts';

export const KIND = enumOf(KINDS);
export const STATUS = enumOf(RUN_STATUSES);

export const TOKENS = object({ input: INTEGER, output: INTEGER, 'cached?': INTEGER, 'cacheWrite?': INTEGER });

export const COST = described("In the currency of the models' prices. Left out if no model had a price.", {
  type: 'number',
});

export const FAILURE = named(
  'Failure',
  object<Omit<Failure, 'objection' | 'notStarted'>>({
    code: STRING,
    message: STRING,
    'data?': ANY,
    'step?': STRING,
    'path?': described('Inside a loop: the step with each item, round and visit, such as `pay[349]`.', STRING),
    'uncertain?': described('The call may have had its effect.', BOOLEAN),
    'failedUndos?': described('The failures of undo steps after this one.', arrayOf({ type: 'object' })),
  }),
);

const WAIT_FIELDS: FieldSchemas<Wait> = {
  id: STRING,
  kind: enumOf(['approval', 'event', 'sleep', 'lock', 'interrupted']),
  step: STRING,
  path: described('The step with its item, round and visit.', STRING),
  'message?': STRING,
  'approvers?': described(
    'The roles that decide it. Left out: any for an approval, and none for an interrupted call, which the right `cancel` always decides.',
    arrayOf(STRING),
  ),
  'form?': described("The JSON Schema of an approval's data.", ANY),
  'events?': arrayOf(object({ event: STRING, key: STRING, 'schema?': ANY })),
  'until?': STRING,
  'deadline?': described('The earliest time at which a timeout ends the wait.', STRING),
  'lock?': STRING,
  'holder?': described('The run that holds the lock.', STRING),
  'tool?': described('The call that was cut off, or that a policy holds.', STRING),
  'input?': described('The arguments of that call.', ANY),
  'policy?': nullable(STRING),
  'rationale?': described('What the model said as it proposed the call.', nullable(STRING)),
};

export const WAIT = named('Wait', object(WAIT_FIELDS));

/** A wait as /api/waits lists it, with the fields that identify its run. */
export const OPEN_WAIT = named(
  'OpenWait',
  object({
    ...WAIT_FIELDS,
    run: object({
      id: STRING,
      kind: KIND,
      name: STRING,
      key: nullable(STRING),
      release: STRING,
      actor: STRING,
      'user?': STRING,
      started_at: TIME,
    }),
  }),
);

export const WAIT_OUTCOME = named(
  'WaitOutcome',
  object<WaitOutcome>({
    id: STRING,
    status: described('`closing`: its run has yet to record how it ended.', enumOf(WAIT_STATUSES)),
    by: described('Who approved or rejected it.', nullable(STRING)),
    comment: nullable(STRING),
  }),
);

export const RUN = named(
  'Run',
  object<Run>({
    id: STRING,
    kind: KIND,
    name: STRING,
    key: nullable(STRING),
    status: STATUS,
    output: described('Null until the run has completed.', ANY),
    error: nullable(FAILURE),
    waiting: arrayOf(WAIT),
    uncertain: described(
      'Calls that may have had their effect.',
      arrayOf(object({ step: STRING, path: STRING, tool: STRING })),
    ),
    'tokens?': described('Over all its model turns so far. Left out if there were none.', TOKENS),
    'cost?': COST,
    release: STRING,
    commit: nullable(STRING),
    environment: nullable(STRING),
    actor: described('Who started it.', STRING),
    'user?': described('The end user, if that is not the actor.', STRING),
    'conversation?': described('The id of the conversation that it answers a message of.', STRING),
    started_at: TIME,
    ended_at: nullable(TIME),
    pruned_at: nullable(TIME),
  }),
);

const CLIPPED = described('The value was very large, and is given as the start of its JSON text.', BOOLEAN);

/** The fields of each type of timeline entry. engine/run-event.ts explains types such as `kept` and `unfit`. */
const ENTRY_FIELDS: { [E in TimelineEvent as E['type']]: FieldSchemas<Omit<E, 'type'>> } = {
  began: { input: ANY },
  cancelling: { by: STRING },
  skipped: {},
  stopped: {},
  kept: {},
  started: {
    kind: STRING,
    'target?': STRING,
    attempt: INTEGER,
    'input?': ANY,
    'message?': STRING,
    'clipped?': CLIPPED,
  },
  completed: { 'result?': ANY, 'clipped?': CLIPPED },
  failed: { error: FAILURE },
  faulted: { error: FAILURE },
  recovering: { error: FAILURE },
  retrying: {
    attempt: INTEGER,
    delay: described('In milliseconds.', { type: 'number' }),
    error: FAILURE,
    'model?': STRING,
  },
  chose: { arm: nullable(STRING) },
  moved: { index: INTEGER, to: STRING, visit: INTEGER },
  uncertain: { tool: STRING },
  replied: {
    turn: INTEGER,
    model: STRING,
    text: STRING,
    proposals: arrayOf(object({ name: STRING, arguments: STRING })),
    tokens: TOKENS,
    'cost?': COST,
    'shortened?': INTEGER,
  },
  unanswered: { turn: INTEGER, model: STRING, cost: { type: 'number' } },
  said: { text: STRING },
  unfit: { 'name?': STRING, problem: STRING },
  ruled: { tool: STRING, policy: nullable(STRING), decision: STRING, 'reason?': STRING },
  waiting: { wait: WAIT },
  decided: { wait: STRING, approved: BOOLEAN, by: STRING, comment: nullable(STRING) },
  ignored: { event: STRING, problem: STRING },
};

export const TIMELINE_ENTRY = named('TimelineEntry', {
  description: 'One thing that happened. `step` and `path` are empty for what concerns the run as a whole.',
  oneOf: Object.entries(ENTRY_FIELDS).map(([type, fields]) =>
    object({ type: { const: type }, at: TIME, step: STRING, path: STRING, depth: INTEGER, ...fields }),
  ),
});
