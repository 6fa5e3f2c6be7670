// The YAML format of the entries of tenon.yaml: models, MCP servers, policies and packs.
import { type Static, Type } from '@sinclair/typebox';
import { PROVIDERS } from '../model.ts';
import { DECISIONS } from '../settings.ts';
import { ModelOptions } from './agent.ts';
import {
  Command,
  Condition,
  Count,
  choice,
  Duration,
  either,
  LongText,
  listOf,
  mapOf,
  mapping,
  optional,
  required,
  Text,
} from './parts.ts';

const Rate = Type.Number({ minimum: 0 });

const PriceFormat = mapping('a price', {
  input: required(Rate, 'The price of a million input tokens.'),
  cached_input: optional(Rate, "The same, when read from the provider's cache. Default: `input`."),
  cache_write: optional(Rate, 'The same, when written to that cache. Default: 1.25 times `input`.'),
  output: required(Rate, 'The price of a million output tokens, including reasoning.'),
});

const modelKeys = {
  provider: required(choice(...PROVIDERS), 'The wire format that the endpoint speaks.'),
  model: required(Text, "The provider's name for the model."),
  url: optional(Text, "The endpoint's base, such as http://localhost:11434/v1. Only `openai-compatible` needs one."),
  api_key: optional(Text, 'The key, read from `secrets`.'),
  headers: optional(mapOf(Text), 'Extra headers by name.'),
  options: optional(ModelOptions, 'Settings for every agent that uses it.'),
  timeout: optional(Duration, 'How long the model may send nothing. Default: 5m.'),
  attempts: optional(Count, 'The maximum attempts for a request that meets rate limits or outages. Default: 5.'),
  max_context: optional(Count, "The size of the model's context, in tokens. Agents keep within it."),
  price: optional(PriceFormat, 'What its tokens cost, so that runs have a `cost`.'),
  fallback: optional(Text, 'The model that takes a turn when this one is unavailable or rate-limited.'),
};

export const ModelFormat = mapping('a model', {
  ...modelKeys,
  environments: optional(mapOf(mapping('a model', modelKeys)), 'For each environment, the model that replaces it.'),
});

export type RawModel = Static<typeof ModelFormat>;

export const ServerFormat = mapping('a server', {
  command: optional(
    Command,
    'A process that speaks MCP on its standard streams. Arguments that start with ./ are files of the catalog.',
  ),
  env: optional(
    mapOf(Type.String()),
    'Its environment variables, in addition to HOME, PATH and similar ones. It inherits nothing else.',
  ),
  files: optional(Type.Array(Text), 'Other files that the command needs. They are locked and shipped.'),
  url: optional(Text, 'An endpoint that speaks Streamable HTTP.'),
  headers: optional(mapOf(Text), 'Headers by name, sent to the `url`.'),
});

export const McpFormat = mapping('mcp', {
  server: required(Text, 'A name under `servers` in tenon.yaml.'),
  tool: required(Text, "The server's name for the tool."),
});

export type RawServer = Static<typeof ServerFormat>;

export const PolicyFormat = mapping('a policy', {
  name: required(Text, 'Names it in timelines and diffs.'),
  tools: optional(either(Text, listOf(Text)), 'The tools that it applies to, by name or glob.'),
  effect: optional(
    choice('read', 'write', 'destructive'),
    'Applies to the tools with this effect. For `deny` and `approve`, a destructive call is a write too.',
  ),
  if: optional(Condition, 'Applies only if this holds. It reads `input`, `vars`, `run` and `caller`.'),
  // biome-ignore lint/suspicious/noThenProperty: the format's own key
  then: required(choice(...DECISIONS), 'The decision on the call. deny overrides approve, which overrides allow.'),
  approvers: optional(listOf(Text), 'For `approve`: the roles that may decide. Default: any.'),
  reason: optional(LongText, 'Shown to the approver, or to the caller that is denied.'),
});

export type RawPolicy = Static<typeof PolicyFormat>;

const PackEntry = mapping('a pack', {
  from: required(Text, 'The name of an npm package, or a folder that starts with `./` or `../`.'),
  triggers: optional(
    mapOf(Type.Boolean()),
    'For each of its workflows that has triggers, whether they start runs here.',
  ),
  without_policies: optional(Type.Array(Text), 'The names of its policies that do not apply here.'),
});

export const PackFormat = either(Text, PackEntry);
export type RawPack = Static<typeof PackEntry>;
