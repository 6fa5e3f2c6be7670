import type { Static } from '@sinclair/typebox';
import { PROVIDERS } from '../settings.ts';
import { ModelOptions } from './agent.ts';
import { Count, choice, Duration, mapOf, mapping, optional, required, Text } from './parts.ts';

export const ModelFormat = mapping('a model', {
  provider: required(choice(...PROVIDERS), 'The wire format that the endpoint speaks.'),
  model: required(Text, "The provider's name for the model."),
  url: optional(Text, "The endpoint's base, such as http://localhost:11434/v1. Anthropic has a default."),
  api_key: optional(Text, 'The key, read from `secrets`.'),
  headers: optional(mapOf(Text), 'Further headers by name.'),
  options: optional(ModelOptions, 'Settings for every agent that uses it.'),
  timeout: optional(Duration, 'How long one reply may take. Default: 5m.'),
  attempts: optional(Count, 'How often a request is tried through rate limits and outages. Default: 5.'),
});

export type RawModel = Static<typeof ModelFormat>;
