import type {
  Base,
  Conflict,
  EditableStep,
  FieldEdit,
  OrderEdit,
  Preview,
  ProposalFinding,
  StepList,
  Variable,
} from '../../plan/proposal.ts';
import { KIND } from '../../server/shapes/run.ts';
import {
  about,
  BOOLEAN,
  closed,
  INTEGER,
  listOf,
  named,
  object,
  oneOfThese,
  TEXT,
} from '../../server/shapes/schema.ts';

const MOST_EDITS = 200;
const TYPED = { ...TEXT, maxLength: 100_000 };

export const COMMIT = about('The `commit` of `GET /api/proposals/base`.', { ...TEXT, pattern: '^[0-9a-f]{40,64}$' });

const WAS = 'What the author saw. With it, a change that a commit has made since is merged, or is a conflict.';

const VARIABLE = named(
  'Variable',
  closed(
    object<Variable>({
      variable: TEXT,
      'environment?': TEXT,
      text: about('The value, as YAML.', TYPED),
      'was?': about(WAS, TEXT),
    }),
  ),
);

const FIELD_EDIT = object<FieldEdit>({
  kind: KIND,
  name: TEXT,
  step: TEXT,
  field: about("One of the step's `fields`.", TEXT),
  text: about('YAML for `enabled`, `weight` and `fallback`, else plain text. Empty, it removes the field.', TYPED),
  'was?': about(WAS, TEXT),
  'to?': about("For a transition's condition, its entry in the step's `transitions`.", TEXT),
});

const ORDER_EDIT = object<OrderEdit>({
  kind: KIND,
  name: TEXT,
  order: about('The id of each step of one list, in the new order.', { ...listOf(TEXT), minItems: 1 }),
  'was?': about(WAS, listOf(TEXT)),
});

const EDIT = { anyOf: [named('FieldEdit', closed(FIELD_EDIT)), named('OrderEdit', closed(ORDER_EDIT)), VARIABLE] };

export const EDITS = { ...listOf(EDIT), maxItems: MOST_EDITS };

export const BASE = object<Base>({
  commit: about('HEAD.', TEXT),
  uncommitted: about('Files that differ in the working tree. What differs is no part of a proposal.', listOf(TEXT)),
  variables: listOf(VARIABLE),
});

export const STEP_LIST = named(
  'StepList',
  object<StepList>({
    key: TEXT,
    steps: listOf(
      object<EditableStep>({
        id: TEXT,
        kind: TEXT,
        'target?': TEXT,
        fields: about('What can be edited. Empty if not set.', { type: 'object', additionalProperties: TEXT }),
        'transitions?': about('Where each transition of a state leads.', listOf(TEXT)),
        lists: listOf({ $ref: '#/components/schemas/StepList' }),
      }),
    ),
  }),
);

const FINDING = object<ProposalFinding>({
  severity: oneOfThese(['error', 'warning']),
  code: TEXT,
  message: TEXT,
  'hint?': TEXT,
  file: TEXT,
  line: INTEGER,
  'step?': TEXT,
});

const CONFLICT = object<Conflict>({
  mine: TEXT,
  theirs: TEXT,
  'override?': about('The edit to send instead, to overrule the commit.', EDIT),
});

export const PREVIEW = object<Preview>({
  ok: about('Whether it can be saved.', BOOLEAN),
  rejected: about(
    'The edits that cannot be made, by index.',
    listOf(object({ edit: INTEGER, message: TEXT, 'conflict?': CONFLICT })),
  ),
  merged: about(
    'The edits that were merged with a newer commit, as they read on it.',
    listOf(object({ edit: INTEGER, result: EDIT })),
  ),
  findings: listOf(FINDING),
  verdict: about('The first line of `diff`.', TEXT),
  sections: listOf(object({ title: TEXT, entries: listOf(object({ text: TEXT, lines: listOf(TEXT) })) })),
  files: listOf(object({ path: TEXT, patch: about('A unified diff.', TEXT) })),
});
