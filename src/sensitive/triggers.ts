import type { Expr } from '../expr/tree.ts';
import type { Definition, Routine } from '../plan/definition.ts';
import { type WebhookTrigger, webhooksOf } from '../plan/trigger.ts';
import { FixpointStore } from './cells.ts';
import { taintInContext } from './context.ts';
import { withSchemaMarks } from './declared.ts';
import { CLEAN, joinTaints, makeTaint, type Taint } from './taint.ts';

/** What the definition's webhooks hand on: as this event's data, or without an event as the run's input. */
export function taintFromWebhooks(definition: Definition, event?: string): Taint {
  const hooks = webhooksOf(definition).filter((hook) => hook.send === event);
  return joinTaints(
    ...hooks.map((hook) =>
      hook.with ? taintInWebhook(definition as Routine, hook, hook.with) : withSchemaMarks(CLEAN, hook.schema),
    ),
  );
}

export function taintInWebhook(definition: Routine, { schema }: WebhookTrigger, expr: Expr): Taint {
  const names = new Map([['event', makeTaint([], [['body', withSchemaMarks(CLEAN, schema)]])]]);
  const cells = new FixpointStore();
  return cells.settle(() => taintInContext({ definition, names, cells }, expr, 'with'));
}
