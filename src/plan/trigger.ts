// The compiled form of a workflow's triggers, which are cron schedules and webhooks.
import type { Expr } from '../expr/tree.ts';
import type { Definition } from './definition.ts';
import type { Schema } from './reference.ts';

export const SIGNATURES = ['github', 'standard'] as const;
export type Signature = (typeof SIGNATURES)[number];

/** How many milliseconds a schedule waits before it tries again after a transient failure. */
export const SCHEDULE_RETRY_DELAY = 10_000;

export type Trigger = CronTrigger | WebhookTrigger;

/** These expressions can read `event`, `vars` and `env`. */
interface TriggerExpressions {
  if?: Expr;
  /** The run's input, or the event's data. */
  with?: Expr;
  key?: Expr;
}

export interface CronTrigger extends TriggerExpressions {
  kind: 'cron';
  cron: string;
  timezone: string;
}

export interface WebhookTrigger extends TriggerExpressions {
  kind: 'webhook';
  signature: Signature;
  /** The name of the secret that requests are signed with. */
  secret: string;
  schema?: Schema;
  /** If this is set, the webhook delivers this event to a waiting run instead of starting a run. */
  send?: string;
}

export function triggersOf(definition: Definition | undefined): Trigger[] {
  return (definition?.kind === 'workflow' && definition.triggers) || [];
}

export function webhooksOf(definition: Definition | undefined): WebhookTrigger[] {
  return triggersOf(definition).filter((trigger) => trigger.kind === 'webhook');
}

export function eventSentBy(trigger: Trigger): string | undefined {
  return trigger.kind === 'webhook' ? trigger.send : undefined;
}

export function expressionsOfTrigger(trigger: Trigger): (Expr | undefined)[] {
  return [trigger.if, trigger.with, trigger.key];
}

export function hookPath(workflow: string): string {
  return `/hooks/${workflow}`;
}
