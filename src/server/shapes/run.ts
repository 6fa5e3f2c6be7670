import type { Failure } from '../../engine/outcome.ts';
import { KINDS } from '../../plan/reference.ts';
import { type Run, STATUSES, WAIT_STATUSES, type Wait, type WaitOutcome } from '../../runtime/service.ts';
import {
  ANY,
  about,
  BOOLEAN,
  type Fields,
  INTEGER,
  listOf,
  named,
  object,
  oneOfThese,
  orNull,
  TEXT,
  TIME,
} from './schema.ts';

export const KIND = oneOfThese(KINDS);
export const STATUS = oneOfThese(STATUSES);

export const TOKENS = object({ input: INTEGER, output: INTEGER });

export const FAILURE = named(
  'Failure',
  object<Omit<Failure, 'objection' | 'notStarted'>>({
    code: TEXT,
    message: TEXT,
    'data?': ANY,
    'step?': TEXT,
    'path?': about('Inside a loop: the step with each item, round and visit, such as `pay[349]`.', TEXT),
    'uncertain?': about('The call may have had its effect.', BOOLEAN),
    'failedUndos?': about('The failures of undo steps after this one.', listOf({ type: 'object' })),
  }),
);

const WAIT_FIELDS: Fields<Wait> = {
  id: TEXT,
  kind: oneOfThese(['approval', 'event', 'sleep', 'lock', 'interrupted']),
  step: TEXT,
  path: about('The step with its item, round and visit.', TEXT),
  'message?': TEXT,
  'approvers?': about(
    'The roles that decide it. Left out: any for an approval, and none for an interrupted call, which the right `cancel` always decides.',
    listOf(TEXT),
  ),
  'form?': about("The JSON Schema of an approval's data.", ANY),
  'events?': listOf(object({ event: TEXT, key: TEXT, 'schema?': ANY })),
  'until?': TEXT,
  'deadline?': about('The earliest time at which a timeout ends the wait.', TEXT),
  'lock?': TEXT,
  'holder?': about('The run that holds the lock.', TEXT),
  'tool?': about('The call that was cut off, or that a policy holds.', TEXT),
  'input?': about('The arguments of that call.', ANY),
  'policy?': orNull(TEXT),
  'rationale?': about('What the model said as it proposed the call.', orNull(TEXT)),
};

export const WAIT = named('Wait', object(WAIT_FIELDS));

/** A wait away from its run, with enough of that run to know it by. */
export const OPEN_WAIT = named(
  'OpenWait',
  object({
    ...WAIT_FIELDS,
    run: object({ id: TEXT, kind: KIND, name: TEXT, key: orNull(TEXT), release: TEXT, actor: TEXT, started_at: TIME }),
  }),
);

export const WAIT_OUTCOME = named(
  'WaitOutcome',
  object<WaitOutcome>({
    id: TEXT,
    status: about('`closing`: its run has yet to record how it ended.', oneOfThese(WAIT_STATUSES)),
    by: about('Who approved or rejected it.', orNull(TEXT)),
    comment: orNull(TEXT),
  }),
);

export const RUN = named(
  'Run',
  object<Run>({
    id: TEXT,
    kind: KIND,
    name: TEXT,
    key: orNull(TEXT),
    status: STATUS,
    output: about('Null until the run has completed.', ANY),
    error: orNull(FAILURE),
    waiting: listOf(WAIT),
    uncertain: about('Calls that may have had their effect.', listOf(object({ step: TEXT, path: TEXT, tool: TEXT }))),
    'tokens?': about('Over all its model turns so far. Left out if there were none.', TOKENS),
    release: TEXT,
    commit: orNull(TEXT),
    environment: orNull(TEXT),
    actor: about('Who started it.', TEXT),
    started_at: TIME,
    ended_at: orNull(TIME),
    pruned_at: orNull(TIME),
  }),
);
