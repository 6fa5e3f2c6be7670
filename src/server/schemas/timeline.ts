import type { Happening } from '../../runtime/timeline.ts';
import {
  ANY,
  arrayOf,
  BOOLEAN,
  described,
  type FieldSchemas,
  INTEGER,
  named,
  nullable,
  object,
  STRING,
  TIME,
} from './builders.ts';
import { FAILURE, TOKENS, WAIT } from './run.ts';

const CLIPPED = described('The value was very large, and is given as the start of its JSON text.', BOOLEAN);

const ENTRY_FIELDS: { [H in Happening as H['type']]: FieldSchemas<Omit<H, 'type'>> } = {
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
  retrying: { attempt: INTEGER, delay: described('In milliseconds.', { type: 'number' }), error: FAILURE },
  chose: { arm: nullable(STRING) },
  moved: { index: INTEGER, to: STRING, visit: INTEGER },
  uncertain: { tool: STRING },
  replied: {
    turn: INTEGER,
    model: STRING,
    text: STRING,
    proposals: arrayOf(object({ name: STRING, arguments: STRING })),
    tokens: TOKENS,
    'shortened?': INTEGER,
  },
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
