// The YAML format of a NAME.test.yaml file.
import { type Static, Type } from '@sinclair/typebox';
import { DURATION_PATTERN } from '../duration.ts';
import {
  Anything,
  Count,
  choice,
  Duration,
  either,
  listOf,
  mapOf,
  mapping,
  optional,
  required,
  Text,
} from './parts.ts';

const durationOr = (...words: string[]): typeof Duration =>
  Type.String({
    pattern: `${DURATION_PATTERN.source}|^(${words.join('|')})$`,
    'x-expected': `a duration with its unit (500ms, 30s, 5m, 2h or 3d) or ${words.join(' or ')}`,
  });

const MockedError = mapping('an error', {
  code: required(Text, 'The code that `errors` in `retry` and `fallback` matches.'),
  message: optional(Type.String(), 'What went wrong, for people.'),
  data: optional(Anything, 'What expressions read as `error.data`.'),
  uncertain: optional(
    Type.Boolean(),
    "Whether a tool's effect may have happened. Default: as for a real failure with this code.",
  ),
});

const ProposedCall = mapping('a call', {
  name: required(Text, 'The tool, skill or workflow, as the agent offers it.'),
  with: optional(Anything, 'The arguments that the model gives. Text is taken as JSON that the model wrote.'),
  unfit: optional(
    Type.Boolean(),
    'The call is meant to be invalid: the agent does not offer it, or its arguments are wrong.',
  ),
});

const Tokens = Type.Integer({ minimum: 0 });

const MockedTokens = mapping('tokens', {
  input: optional(Tokens, 'The tokens of the request, including those that are cached.'),
  output: optional(Tokens, 'The tokens of the reply.'),
  cached: optional(Tokens, "The input tokens that were read from the provider's cache."),
  cache_write: optional(Tokens, 'The input tokens that were written to that cache.'),
});

const Mock = mapping('a mock', {
  output: optional(Anything, "The step's result."),
  error: optional(either(Text, MockedError), 'The code that the step fails with, or the whole error.'),
  arm: optional(Text, 'The arm that a `split` takes.'),
  calls: optional(listOf(ProposedCall), "The calls that an agent's model asks for in this turn."),
  text: optional(
    Type.String(),
    'What the model writes: its explanation of `calls`, or else an answer that is not checked.',
  ),
  tokens: optional(
    either(Count, MockedTokens),
    'What this turn counts toward budgets. A number is output. Default: none.',
  ),
  after: optional(durationOr('never'), 'How long the answer takes on the virtual clock. Default: no time.'),
});

const ExpectedError = mapping('an error', {
  code: optional(Text, 'Its code.'),
  message: optional(Text, 'A part of its message.'),
  step: optional(Text, 'The step where it began.'),
  data: optional(Anything, 'Its data. Objects match on the keys given.'),
});

const Expectation = mapping('expect', {
  status: optional(
    choice('completed', 'failed', 'cancelled', 'waiting'),
    'How the run ends. Default: failed with `error`, otherwise completed.',
  ),
  output: optional(Anything, "The run's output. Objects match on the keys given."),
  error: optional(either(Text, ExpectedError), 'The code that the run fails with, or parts of the error.'),
  ran: optional(Type.Array(Text), 'Steps that run, in any order.'),
  skipped: optional(Type.Array(Text), 'Steps that do not run.'),
  order: optional(Type.Array(Text), 'Steps that start in this order. Others may come between them.'),
  calls: optional(mapOf(Anything), 'By step: the arguments of every call, or a list with those of each.'),
  told: optional(mapOf(listOf(Text)), "For each agent's model: texts that must occur in what it is sent."),
  reply: optional(
    either(Type.String(), listOf(Text)),
    'For a chat: all that the run says to the user, or a list of texts that must occur in it.',
  ),
  state: optional(mapOf(Anything), "For a chat: the conversation's state afterwards. It matches on the keys given."),
  elapsed: optional(Duration, 'How long the run takes on the virtual clock.'),
});

const Run = mapping('run', {
  id: optional(Text, 'Default: test.'),
  key: optional(Text, 'Default: none.'),
  actor: optional(Text, 'Default: tester.'),
  user: optional(Text, 'The end user. Default: the actor.'),
  started_at: optional(Text, 'Where the virtual clock starts. Default: 2030-01-01T00:00:00Z.'),
});

const Message = mapping('a message', {
  text: required(Text, 'What the user writes.'),
  expect: optional(Expectation, "What must hold of this message's run. Without it, the run must complete."),
});

const EarlierMessage = mapping('an earlier message', {
  role: required(choice('user', 'assistant'), 'Who wrote it.'),
  text: required(Type.String(), 'What it says.'),
});

const Conversation = mapping('conversation', {
  id: optional(Text, 'Default: test.'),
  messages: optional(Type.Array(EarlierMessage), 'The earlier messages, oldest first. Default: none.'),
  state: optional(mapOf(Anything), 'The state that they have left. Default: the defaults of `chat.state`.'),
});

export const TestFormat = mapping('a test', {
  name: required(Text, 'What the test checks. Unique in the file.'),
  input: optional(Anything, "The run's input, or beside `messages` its other fields. Default: {}."),
  messages: optional(
    listOf(either(Text, Message)),
    'For a chat: what the user writes. Each message is sent once the reply before it has ended or waits.',
  ),
  conversation: optional(Conversation, 'For a chat: the conversation before the test begins.'),
  env: optional(Text, 'The environment to run in, whatever --env says.'),
  vars: optional(mapOf(Anything), 'Variables to replace for this test.'),
  run: optional(Run, 'What expressions read as `run`.'),
  mocks: optional(
    mapOf(either(Mock, listOf(Mock))),
    'By step id, or `call/id` for a step inside a call. A list gives one mock for each call.',
  ),
  locks: optional(
    mapOf(durationOr('never', 'deadlock')),
    'By lock name: how long after the start another run releases the lock.',
  ),
  cancel_after: optional(
    either(Duration, listOf(Duration)),
    'Cancels the run at this time on the virtual clock, or at each time of a list.',
  ),
  expect: optional(Expectation, 'What must hold. Without it, the run must complete.'),
});

export const TestsFormat = Type.Array(TestFormat, { 'x-expected': 'a list of tests, each starting with `- name:`' });

export type TestCase = Static<typeof TestFormat>;
export type Mock = Static<typeof Mock>;
export type ProposedCall = Static<typeof ProposedCall>;
export type Expectation = Static<typeof Expectation>;
export type TestMessage = Static<typeof Message>;
