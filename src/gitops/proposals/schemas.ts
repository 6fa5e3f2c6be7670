// The JSON Schemas of the proposal routes. They validate requests and appear in the OpenAPI document.
import type {
  Conflict,
  EditableStep,
  EditableVariable,
  FieldEdit,
  OrderEdit,
  Preview,
  ProposalBase,
  ProposalDiagnostic,
  StepList,
} from '../../plan/proposal.ts';
import {
  arrayOf,
  BOOLEAN,
  closed,
  described,
  enumOf,
  INTEGER,
  named,
  object,
  STRING,
} from '../../server/schemas/builders.ts';
import { KIND } from '../../server/schemas/run.ts';

const MAX_EDITS = 200;
const INPUT_TEXT = { ...STRING, maxLength: 100_000 };

export const COMMIT = described('The `commit` of `GET /api/proposals/base`.', {
  ...STRING,
  pattern: '^[0-9a-f]{40,64}$',
});

const WAS_DESCRIPTION =
  'What the author saw. With it, a change that a commit has made since is merged, or is a conflict.';

const VARIABLE = named(
  'Variable',
  closed(
    object<EditableVariable>({
      variable: STRING,
      'environment?': STRING,
      text: described('The value, as YAML.', INPUT_TEXT),
      'was?': described(WAS_DESCRIPTION, STRING),
    }),
  ),
);

const FIELD_EDIT = object<FieldEdit>({
  kind: KIND,
  name: STRING,
  step: STRING,
  field: described("One of the step's `fields`.", STRING),
  text: described(
    'YAML for `enabled`, `weight` and `fallback`, else plain text. Empty, it removes the field.',
    INPUT_TEXT,
  ),
  'was?': described(WAS_DESCRIPTION, STRING),
  'to?': described("For a transition's condition, its entry in the step's `transitions`.", STRING),
});

const ORDER_EDIT = object<OrderEdit>({
  kind: KIND,
  name: STRING,
  order: described('The id of each step of one list, in the new order.', { ...arrayOf(STRING), minItems: 1 }),
  'was?': described(WAS_DESCRIPTION, arrayOf(STRING)),
});

const EDIT = { anyOf: [named('FieldEdit', closed(FIELD_EDIT)), named('OrderEdit', closed(ORDER_EDIT)), VARIABLE] };

export const EDITS = { ...arrayOf(EDIT), maxItems: MAX_EDITS };

export const BASE = object<ProposalBase>({
  commit: described('HEAD.', STRING),
  uncommitted: described(
    'Files that differ in the working tree. What differs is no part of a proposal.',
    arrayOf(STRING),
  ),
  variables: arrayOf(VARIABLE),
});

export const STEP_LIST = named(
  'StepList',
  object<StepList>({
    key: STRING,
    steps: arrayOf(
      object<EditableStep>({
        id: STRING,
        kind: STRING,
        'target?': STRING,
        fields: described('What can be edited. Empty if not set.', { type: 'object', additionalProperties: STRING }),
        'transitions?': described('Where each transition of a state leads.', arrayOf(STRING)),
        lists: arrayOf({ $ref: '#/components/schemas/StepList' }),
      }),
    ),
  }),
);

const DIAGNOSTIC = object<ProposalDiagnostic>({
  severity: enumOf(['error', 'warning']),
  code: STRING,
  message: STRING,
  'hint?': STRING,
  file: STRING,
  line: INTEGER,
  'step?': STRING,
});

const CONFLICT = object<Conflict>({
  mine: STRING,
  theirs: STRING,
  'override?': described('The edit to send instead, to overrule the commit.', EDIT),
});

export const PREVIEW = object<Preview>({
  ok: described('Whether it can be saved.', BOOLEAN),
  rejected: described(
    'The edits that cannot be made, by index.',
    arrayOf(object({ edit: INTEGER, message: STRING, 'conflict?': CONFLICT })),
  ),
  merged: described(
    'The edits that were merged with a newer commit, as they read on it.',
    arrayOf(object({ edit: INTEGER, result: EDIT })),
  ),
  findings: arrayOf(DIAGNOSTIC),
  verdict: described('The first line of `diff`.', STRING),
  sections: arrayOf(object({ title: STRING, entries: arrayOf(object({ text: STRING, lines: arrayOf(STRING) })) })),
  files: arrayOf(object({ path: STRING, patch: described('A unified diff.', STRING) })),
});
