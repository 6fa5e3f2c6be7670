import type { Static } from '@sinclair/typebox';
import { DECISIONS } from '../policy.ts';
import { Condition, choice, either, LongText, listOf, mapping, optional, required, Text } from './parts.ts';

export const PolicyFormat = mapping('a policy', {
  name: required(Text, 'Names it in timelines and diffs.'),
  tools: optional(either(Text, listOf(Text)), 'The tools that it judges, by name or glob.'),
  effect: optional(
    choice('read', 'write', 'destructive'),
    'Judges the tools with this effect. To `deny` and `approve`, a destructive call is a write too.',
  ),
  if: optional(Condition, 'Applies only if this holds. It reads `input`, `vars`, `run` and `caller`.'),
  // biome-ignore lint/suspicious/noThenProperty: the format's own key
  then: required(choice(...DECISIONS), 'What becomes of the call. deny beats approve, which beats allow.'),
  approvers: optional(listOf(Text), 'For `approve`: the roles that may decide. Default: any.'),
  reason: optional(LongText, 'Told to the approver, and to whoever is denied.'),
});

export type RawPolicy = Static<typeof PolicyFormat>;
