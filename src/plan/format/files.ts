// The YAML format of each kind of file. The `Raw…` types, the validator and the schemas for editors are all derived
// from it.
import { type Static, Type } from '@sinclair/typebox';
import { isObject, type JsonObject } from '../../expr/value.ts';
import { RATE_PATTERN } from '../duration.ts';
import { DEFAULT_LIMITS, DEFAULT_ROLLOUT } from '../settings.ts';
import { SIGNATURES } from '../trigger.ts';
import { agentKeys, Cost, type RawAgent } from './agent.ts';
import { EvaluationFormat, type RawEvaluation } from './evaluation.ts';
import {
  Anything,
  Command,
  Condition,
  Count,
  choice,
  Duration,
  either,
  JsonSchema,
  LongText,
  listOf,
  mapOf,
  mapping,
  optional,
  RetryFormat,
  required,
  Steps,
  Text,
  TextFile,
} from './parts.ts';
import { McpFormat, ModelFormat, PackFormat, PolicyFormat, ServerFormat } from './settings.ts';
import { blockKeys, type RawBlock, type RawStep, StepFormat } from './step.ts';
import { type TestCase, TestsFormat } from './test.ts';

const Webhook = mapping('a webhook', {
  secret: required(Text, 'What requests are signed with, as `${{ secrets.NAME }}`.'),
  signature: required(choice(...SIGNATURES), "How they are signed: GitHub's way, or that of Standard Webhooks."),
  schema: optional(JsonSchema, 'A JSON Schema for `event.body`.'),
});

export const TriggerFormat = mapping('a trigger', {
  cron: optional(Text, 'When to start a run: minute, hour, day, month and weekday, such as "30 9 * * MON-FRI".'),
  timezone: optional(Text, 'The time zone of `cron`, such as Europe/Berlin. Default: UTC.'),
  webhook: optional(Webhook, 'Accepts signed requests at POST /hooks/WORKFLOW.'),
  if: optional(Condition, 'Fires only if this holds. It reads `event`, `vars` and `env`.'),
  with: optional(Anything, "The run's input, or the event's data. Default: a webhook's body, or `{}`."),
  key: optional(Text, 'A deduplication key: a workflow has at most one run for each key.'),
  send: optional(Text, 'For a webhook: delivers this event for `key`, instead of starting a run.'),
});

export type RawTrigger = Static<typeof TriggerFormat>;

const Deprecation = mapping('deprecated', {
  use: optional(Text, 'The replacement: a definition of the same kind.'),
  reason: optional(LongText, 'Why it is deprecated.'),
  allow: optional(
    Type.Array(Text),
    'The callers that are not migrated yet, as NAME or KIND:NAME. They get a warning, not an error.',
  ),
});

const Contract = Type.Object({
  description: optional(LongText, 'What it does.'),
  category: optional(Text, 'A group to list it under.'),
  owner: optional(Text, 'The person or team responsible for it.'),
  deprecated: optional(either(Type.Boolean(), Deprecation), 'Deprecates it: a reference to it becomes an error.'),
  input: optional(JsonSchema, 'A JSON Schema for its input.'),
  output: optional(JsonSchema, 'A JSON Schema for its output.'),
});

const Fields = either(Text, mapOf(Anything));

const Http = mapping('http', {
  method: optional(
    choice('GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'),
    'Default: POST with a body, GET without.',
  ),
  url: required(Text, 'Values put into it are percent-encoded, except a leading base from `vars` or `env`.'),
  query: optional(Fields, 'Query parameters by name.'),
  headers: optional(Fields, 'Headers by name.'),
  json: optional(Anything, 'A body, sent as JSON.'),
  form: optional(Fields, 'A body, sent as form fields.'),
});

const SecretName = Type.String({
  pattern: '^[A-Za-z_][A-Za-z0-9_]*$',
  'x-expected': 'the name of an environment variable',
});

const ToolFormat = mapping('a tool', {
  ...Contract.properties,
  effect: optional(choice('read', 'write', 'destructive'), 'The side effect of a call. Default: write.'),
  idempotent: optional(Type.Boolean(), 'Whether a second call with the same key does no harm. Default: false.'),
  audience: optional(
    choice('internal', 'public'),
    'Who can see what it is given. Sensitive data must not reach a public tool. Default: internal.',
  ),
  handler: optional(Text, 'A module whose default export is `(input, ctx) => output`, relative to this file.'),
  command: optional(
    Command,
    'A process that reads and writes JSON. Arguments that start with ./ or ../ are files of the catalog.',
  ),
  http: optional(Http, 'One HTTP request.'),
  mcp: optional(McpFormat, 'A tool of an MCP server.'),
  secrets: optional(Type.Array(SecretName), 'The environment variables that it is given as secrets.'),
  files: optional(Type.Array(Text), 'Other files that it needs, relative to this file. They are locked and shipped.'),
  timeout: optional(Duration, 'How long a call may take. Default: 30s.'),
  retry: optional(RetryFormat, 'Retries a failed call, for every caller.'),
  lock: optional(Text, 'The name of a lock that each call holds. It may read `input`.'),
  rate: optional(
    Type.String({ pattern: RATE_PATTERN.source, 'x-expected': 'a rate such as 10/s or 100/5m' }),
    'The maximum number of calls in a period, across all runs, such as 10/s.',
  ),
});

const routineKeys = { ...Contract.properties, steps: required(Steps, 'What it does, in order.'), ...blockKeys };

const SkillFormat = mapping('a skill', {
  ...routineKeys,
  steps: optional(Steps, 'What it does, in order.'),
  when: optional(either(Type.String(), TextFile, listOf(Text)), 'Tells an agent when to use it.'),
  limitations: optional(either(Type.String(), TextFile, listOf(Text)), 'Tells an agent what it cannot do.'),
  instructions: optional(LongText, 'Text that an agent receives when it calls the skill.'),
  extends: optional(Text, 'A base skill. Its `requires` and `ensures` are kept and added to; other keys are replaced.'),
  requires: optional(Steps, 'Steps that run once, first. If one fails, nothing else runs.'),
  ensures: optional(Steps, 'Steps that read `result` and decide whether the work is accepted.'),
  rollback: optional(Steps, 'Steps that read `error`, and run when `steps` or `ensures` fail.'),
  retry: optional(RetryFormat, 'Tries `steps` and `ensures` again, after the rollback.'),
  timeout: optional(Duration, 'How long each attempt of `steps` and `ensures` may take.'),
});

const Limits = mapping('limits', {
  steps: optional(Count, `The maximum number of steps in a run. Default: ${DEFAULT_LIMITS.steps}.`),
  value_bytes: optional(Count, `The largest input, result or body, in bytes. Default: ${DEFAULT_LIMITS.valueBytes}.`),
  expression_work: optional(Count, `The work that one expression may do. Default: ${DEFAULT_LIMITS.expressionWork}.`),
  cost_per_run: optional(Cost, 'The most that the models of one run may cost.'),
  cost_per_day: optional(Cost, 'The most that the models of all runs may cost in a day, from midnight UTC.'),
});

const Rollout = mapping('rollout', {
  share: optional(
    Type.Number({ exclusiveMinimum: 0, maximum: 100 }),
    `The percentage of new runs that start on the candidate. Default: ${DEFAULT_ROLLOUT.share}.`,
  ),
  runs: optional(Count, `It is promoted once this many of its runs have ended. Default: ${DEFAULT_ROLLOUT.runs}.`),
  for: optional(Duration, 'It is promoted after this long at the latest. Default: 1d.'),
});

const SettingsFormat = mapping('tenon.yaml', {
  vars: optional(mapOf(Anything), 'Values that expressions read as `vars.NAME`.'),
  environments: optional(
    mapOf(mapOf(Anything)),
    'For each environment, the variables that it replaces. `--env` chooses one.',
  ),
  models: optional(mapOf(ModelFormat), 'The models that agents use, by name. An agent that names none uses `default`.'),
  servers: optional(mapOf(ServerFormat), 'The MCP servers that tools use, by name.'),
  policies: optional(
    Type.Array(PolicyFormat),
    'Rules that allow, deny or require approval for tool calls, from any caller.',
  ),
  packs: optional(
    Type.Array(PackFormat),
    'npm packages or folders that are catalogs. Their definitions are added to this catalog.',
  ),
  limits: optional(Limits, 'Limits on a run.'),
  rollout: optional(Rollout, 'Tries a new release on a share of the runs, and withdraws it if it is clearly worse.'),
});

const ChatFormat = mapping('chat', {
  state: optional(JsonSchema, 'A JSON Schema for an object that lasts from one message to the next.'),
  remember: optional(mapOf(Anything), 'The fields of the state to replace when a run completes.'),
});

const entryPointKeys = {
  chat: optional(either(Type.Boolean(), ChatFormat), 'Lets people hold a conversation with it.'),
  starters: optional(
    listOf(Text),
    'The roles that may start it. Default: any, but only administrators if another definition calls it.',
  ),
};

export const FILE_FORMATS = {
  tool: ToolFormat,
  skill: SkillFormat,
  workflow: mapping('a workflow', {
    ...routineKeys,
    triggers: optional(Type.Array(TriggerFormat), 'The schedules and webhooks that start it.'),
    ...entryPointKeys,
  }),
  agent: mapping('an agent', { ...Contract.properties, ...entryPointKeys, ...agentKeys }),
  tenon: SettingsFormat,
  test: TestsFormat,
  eval: EvaluationFormat,
};

/** The schemas that `$ref` in those formats refers to. */
export const FORMAT_DEFINITIONS = { step: StepFormat };

export type FileKind = keyof typeof FILE_FORMATS;
export type RawContract = Static<typeof Contract>;
export type RawHttp = Static<typeof Http>;
export type RawTool = Static<typeof ToolFormat>;
type RawRoutine = RawContract & RawBlock;
export type RawSkill = Omit<Static<typeof SkillFormat>, SkillSteps> & { [K in SkillSteps]?: RawStep[] };
type SkillSteps = 'requires' | 'steps' | 'ensures' | 'rollback' | 'finally';
export type RawEntryPoint = { chat?: boolean | Static<typeof ChatFormat>; starters?: string[] };
export type RawWorkflow = RawRoutine & RawEntryPoint & { triggers?: RawTrigger[] };
export type RawSettings = Static<typeof SettingsFormat>;

export interface RawFiles {
  tool: RawTool;
  skill: RawSkill;
  workflow: RawWorkflow;
  agent: RawContract & RawEntryPoint & RawAgent;
  tenon: RawSettings;
  test: TestCase[];
  eval: RawEvaluation;
}

const KINDS_WITH_STEPS = ['skill', 'workflow', 'agent', 'eval'];

/** A JSON Schema of each kind of file, for completion and hover text in editors. */
export function editorSchemas(): Record<FileKind, JsonObject> {
  const entries = Object.entries(FILE_FORMATS).map(([kind, format]) => {
    const schema = {
      $schema: 'http://json-schema.org/draft-07/schema#',
      ...format,
      ...(kind === 'tenon' && { type: ['object', 'null'] }),
      ...(KINDS_WITH_STEPS.includes(kind) && { definitions: FORMAT_DEFINITIONS }),
    };
    return [kind, JSON.parse(JSON.stringify(schema, withFreeKeys))];
  });
  return Object.fromEntries(entries);
}

/**
 * Allows `x-` keys in an editor's schema. The compiler checks each of them for a misspelt real key, but editors need
 * not.
 */
function withFreeKeys(_key: string, value: unknown): unknown {
  return isObject(value) && value.additionalProperties === false
    ? { ...value, patternProperties: { '^x-': {} } }
    : value;
}
