// The YAML format of a step.
import { type Static, Type } from '@sinclair/typebox';
import { InlineAgent } from './agent.ts';
import {
  Anything,
  Condition,
  Count,
  Duration,
  ErrorCodes,
  either,
  Identifier,
  InnerStep,
  JsonSchema,
  LongText,
  listOf,
  mapping,
  optional,
  RetryFormat,
  required,
  Steps,
  Text,
} from './parts.ts';

export const blockKeys = {
  result: optional(Anything, "The value that the steps give. Default: the last step's result."),
  finally: optional(Steps, 'Steps that run at the end, however the others ended.'),
};

const AwaitedEventFormat = mapping('a wait', {
  event: required(
    either(Text, listOf(Text)),
    "The event's name, or a list of names. The first event to arrive is used.",
  ),
  key: optional(either(Text, Type.Number()), "The key that the event must be sent with. Default: the run's id."),
  schema: optional(JsonSchema, "A JSON Schema for the event's data."),
});

const Approval = mapping('an approval', {
  message: optional(LongText, 'What the person is asked.'),
  approvers: optional(listOf(Text), 'The roles that may decide. Default: any.'),
  form: optional(JsonSchema, 'A JSON Schema for what the person may fill in or correct.'),
});

/** The keys that decide a step's kind. A step has exactly one of them. */
const kindKeys = {
  tool: optional(Text, 'Calls the tool of this name.'),
  skill: optional(Text, 'Calls the skill of this name.'),
  workflow: optional(Text, 'Calls the workflow of this name.'),
  agent: optional(either(Text, InlineAgent), 'Calls the agent of this name, or one defined inline.'),
  value: optional(Anything, 'Computes this value.'),
  steps: optional(Steps, 'Runs these steps in order, as a group.'),
  parallel: optional(Steps, 'Runs these steps concurrently. Each starts once the siblings that it reads are done.'),
  switch: optional(Steps, 'Runs the first of these steps whose `if` holds. A last one without `if` is the default.'),
  split: optional(Steps, 'Runs one of these steps, chosen by `weight`.'),
  states: optional(Steps, 'Runs these steps as a state machine, starting at the first and following `next`.'),
  approval: optional(Approval, 'Waits for a person to approve. A rejection fails with code `rejected`.'),
  wait: optional(
    either(Text, listOf(AwaitedEventFormat), AwaitedEventFormat),
    'Waits for an external event, or the first of several.',
  ),
  say: optional(LongText, 'Sends this text to the user of the conversation.'),
  sleep: optional(Duration, 'Waits this long, across restarts.'),
  check: optional(Condition, 'Fails with `message` and `code` unless this holds.'),
  return: optional(Anything, 'Ends the workflow or skill with this result.'),
};

const Repeat = mapping('repeat', {
  max: required(Count, 'The maximum number of rounds. Without `until`, exactly this many run.'),
  until: optional(Condition, 'Stops once this holds. It reads the round just done as `steps.ID`.'),
  from: optional(Anything, 'What `previous` is in the first round.'),
});

const Transition = mapping('a transition', {
  if: optional(Condition, 'Taken only if this holds.'),
  to: required(Text, 'The id of the state to go to.'),
});

export const StepFormat = mapping('a step', {
  id: optional(Identifier, 'Names the step, uniquely in its file. Later steps read its result as `steps.ID`.'),
  ...kindKeys,

  with: optional(Anything, 'The input of a call.'),
  ...blockKeys,
  by: optional(Anything, "For `split`: the same value always takes the same arm. Default: the run's id."),
  max: optional(Count, 'For `states`: the maximum number of visits in total.'),
  code: optional(Text, 'For `check`: the error code to fail with. Default: `check`.'),

  after: optional(
    either(Text, listOf(Text)),
    'In `parallel`: siblings to wait for, in addition to those that it reads.',
  ),
  weight: optional(Type.Number({ minimum: 0 }), "In `split`: this arm's share of the runs."),
  next: optional(
    listOf(Transition),
    'In `states`: where to go next. The first match wins. Without it the machine ends.',
  ),
  errors: optional(ErrorCodes, 'In `fallback`: catch only errors with one of these codes.'),

  if: optional(Condition, 'Skips the step unless this holds.'),
  enabled: optional(Type.Boolean(), '`false` always skips the step. It is still checked.'),
  for_each: optional(
    either(Text, Type.Array(Anything)),
    'Runs once for each item of this list, and gives the list of results.',
  ),
  as: optional(Identifier, 'The name of the item in `for_each`. Default: `item`.'),
  concurrency: optional(Count, 'How many items of `for_each` run at once. Default: 1.'),
  lock: optional(Text, 'The name of a lock to hold: one holder at a time, across all runs.'),
  fallback: optional(InnerStep, 'A step without an id that runs after the last attempt fails. It reads `error`.'),
  repeat: optional(Repeat, 'Runs the step in rounds. It reads `index` and `previous`.'),
  retry: optional(RetryFormat, 'Tries again after a failure.'),
  timeout: optional(Duration, 'How long each attempt may take before it fails with code `timeout`.'),
  expect: optional(JsonSchema, 'A JSON Schema that checks the result and gives it its type.'),
  undo: optional(InnerStep, 'A step without an id that reverses this one when an enclosing step or the run fails.'),
  message: optional(LongText, 'A message for people, shown in the timeline and while the step waits.'),
});

export type StepKind = keyof typeof kindKeys;
export type RawAwaitedEvent = Static<typeof AwaitedEventFormat>;

type StepLists = 'steps' | 'parallel' | 'switch' | 'split' | 'states' | 'finally';
export type RawStep = Omit<Static<typeof StepFormat>, StepLists | 'fallback' | 'undo'> & {
  [K in StepLists]?: RawStep[];
} & { fallback?: RawStep; undo?: RawStep };
export type RawBlock = Pick<RawStep, 'steps' | 'result' | 'finally'>;
