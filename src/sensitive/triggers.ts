import type { Expr } from '../expr/tree.ts';
import type { Definition, Routine } from '../plan/definition.ts';
import { type WebhookTrigger, webhooksOf } from '../plan/trigger.ts';
import { Cells } from './cells.ts';
import { marked } from './declared.ts';
import { taintAt } from './flow.ts';
import { CLEAN, join, type Taint, taintOf } from './taint.ts';

/** What the definition's webhooks hand on: as this event's data, or without an event as the run's input. */
export function fromWebhooks(definition: Definition, event?: string): Taint {
  const hooks = webhooksOf(definition).filter((hook) => hook.send === event);
  return join(
    ...hooks.map((hook) =>
      hook.with ? taintInWebhook(definition as Routine, hook, hook.with) : marked(CLEAN, hook.schema),
    ),
  );
}

export function taintInWebhook(definition: Routine, { schema }: WebhookTrigger, expr: Expr): Taint {
  const names = new Map([['event', taintOf([], [['body', marked(CLEAN, schema)]])]]);
  const cells = new Cells();
  return cells.settle(() => taintAt({ definition, names, cells }, expr, 'with'));
}
