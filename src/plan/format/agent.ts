// The YAML format of an agent, whether it has its own file or is written inline in a step.
import { type Static, Type } from '@sinclair/typebox';
import { DEFAULT_MAX_CONTEXT } from '../agent.ts';
import type { Kind } from '../reference.ts';
import {
  Anything,
  Count,
  choice,
  either,
  JsonSchema,
  LongText,
  listOf,
  mapOf,
  mapping,
  optional,
  required,
  Steps,
  Text,
  TextFile,
} from './parts.ts';

export const DEFAULT_MAX_REPAIRS = 2;

export const Cost = Type.Number({ exclusiveMinimum: 0 });

export const ModelOptions = mapping('options', {
  temperature: optional(Type.Number({ minimum: 0 }), 'How random the replies are.'),
  top_p: optional(Type.Number({ minimum: 0, maximum: 1 }), 'Nucleus sampling.'),
  top_k: optional(Count, 'Sample from this many tokens.'),
  seed: optional(Type.Integer(), 'Makes replies repeatable, if the provider supports it.'),
  stop: optional(listOf(Text), 'Stop sequences: texts that end a reply.'),
  presence_penalty: optional(Type.Number(), 'Discourages repeating a topic.'),
  frequency_penalty: optional(Type.Number(), 'Discourages repeating a word.'),
  max_output_tokens: optional(Count, 'The maximum length of a reply, in tokens.'),
  body: optional(mapOf(Anything), "Extra fields for the request's body, as the provider names them."),
});

const Part = mapping('a part of a message', {
  text: optional(LongText, 'Text.'),
  image: optional(Text, 'An image, as a URL or a data: URL.'),
});

const Message = mapping('a message', {
  role: required(choice('system', 'user', 'assistant'), 'The role that the message is from.'),
  content: required(either(Type.String(), TextFile, listOf(Part)), 'Text, or a list of `text` and `image` parts.'),
});

function callableList<K extends Kind>(kind: K) {
  const handoff = optional(Type.Boolean(), 'The called agent sees the conversation, and its answer is the answer.');
  const fixed = mapping(`an entry of ${kind}s`, {
    ...({ [kind]: required(Text, `The ${kind}'s name.`) } as Record<K, typeof Text>),
    with: optional(mapOf(Anything), 'Arguments that you fix. The model neither sees nor gives them.'),
    ...(kind === 'agent' && { handoff }),
  });
  return optional(Type.Array(either(Text, fixed)), `The ${kind}s that the model may call.`);
}

const Judge = mapping('judge', {
  max: required(Count, 'How many answers it reviews before the agent fails with code `limit`.'),
  steps: required(Steps, 'Steps that read the answer as `result`. A failure goes back to the model as feedback.'),
});

export const agentKeys = {
  model: optional(Text, 'A name under `models` in tenon.yaml. Default: default.'),
  options: optional(ModelOptions, 'Settings for the model. They override those in tenon.yaml.'),
  instructions: optional(LongText, 'The system prompt. It is always in the context.'),
  constraints: optional(listOf(LongText), 'Rules that are restated to the model every turn.'),
  prompt: optional(
    either(Type.String(), TextFile, listOf(Message)),
    'The task: text, or a list of messages. Default: the input as JSON.',
  ),
  tools: callableList('tool'),
  skills: callableList('skill'),
  workflows: callableList('workflow'),
  agents: callableList('agent'),
  history: optional(
    either(Type.Boolean(), Count),
    "Shows it the conversation's earlier messages, or this many of the latest. Default: true with `chat`.",
  ),
  speak: optional(Type.Boolean(), 'Sends its text to the user as it is written. Default: true with `chat`.'),
  judge: optional(Judge, 'Decides whether an answer is accepted.'),
  max_turns: optional(Count, 'The maximum number of model replies. Required if the agent can call anything.'),
  max_tokens: optional(Count, 'The most input and output tokens over all turns, with those of the agents it calls.'),
  max_cost: optional(Cost, 'The most that all turns may cost, with those of the agents it calls.'),
  can_give_up: optional(Type.Boolean(), 'Tells a model that has nothing to call how to give up. Default: false.'),
  max_context: optional(Count, `Past this many tokens, old results are dropped. Default: ${DEFAULT_MAX_CONTEXT}.`),
  max_repairs: optional(
    Type.Integer({ minimum: 0 }),
    `How often an answer that does not fit \`output\` is sent back. Default: ${DEFAULT_MAX_REPAIRS}.`,
  ),
};

export const InlineAgent = mapping('an agent', {
  ...agentKeys,
  input: optional(JsonSchema, "A JSON Schema for the step's `with`, which the agent reads as `input`."),
  output: optional(JsonSchema, 'A JSON Schema for the answer. Without it the answer is text.'),
});

export type RawAgent = Static<typeof InlineAgent>;
export type RawMessage = Static<typeof Message>;
export type RawOptions = Static<typeof ModelOptions>;
