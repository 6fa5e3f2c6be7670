// The YAML format of a workflow's triggers.
import type { Static } from '@sinclair/typebox';
import { SIGNATURES } from '../trigger.ts';
import { Anything, Condition, choice, JsonSchema, mapping, optional, required, Text } from './parts.ts';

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
