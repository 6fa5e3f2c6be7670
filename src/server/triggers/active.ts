import { evaluate } from '../../expr/evaluate.ts';
import type { Expr } from '../../expr/tree.ts';
import type { JsonObject, Value } from '../../expr/value.ts';
import { addToGroup } from '../../plan/collections.ts';
import { type Plan, secretsOfPlan } from '../../plan/plan.ts';
import { Schedule } from '../../plan/schedule.ts';
import { type CronTrigger, type Trigger, triggersOf, type WebhookTrigger, webhooksOf } from '../../plan/trigger.ts';
import { readEnvironment } from '../../runtime/calls/environment.ts';
import type { ActiveRelease, ServerContext } from '../context.ts';
import { SIGNATURE_SCHEMES } from './signatures.ts';

/** A trigger of the active release, with all that it reads but the event. */
export interface ActiveTrigger<T extends Trigger = Trigger> {
  workflow: string;
  trigger: T;
  compute(expr: Expr, event: JsonObject): Value;
}

export interface ActiveCron extends ActiveTrigger<CronTrigger> {
  /** Stays the same across releases, whatever else changes in its workflow. */
  id: string;
  schedule: Schedule;
}

export interface ActiveWebhook extends ActiveTrigger<WebhookTrigger> {
  /** Absent while its secret is not set, or is not of its signature's form. */
  key?: Buffer;
}

export interface ActiveTriggers {
  crons: ActiveCron[];
  /** By workflow. */
  webhooks: Map<string, ActiveWebhook[]>;
}

/** Gives the active release's triggers: the same object until another release or environment is deployed. */
export function activeTriggers(server: Pick<ServerContext, 'active' | 'log'>): () => ActiveTriggers {
  let known: { release: string; environment: string | null; triggers: ActiveTriggers } | undefined;
  return () => {
    const active = server.active();
    const { release, environment } = active;
    if (known?.release !== release || known.environment !== environment)
      known = { release, environment, triggers: loadTriggers(active, server.log) };
    return known.triggers;
  };
}

export function activeCronsOf({ plan, environment }: Pick<ActiveRelease, 'plan' | 'environment'>): ActiveCron[] {
  const compute = createEvaluator(plan, environment);
  const crons = new Map<string, ActiveCron>();
  for (const definition of plan.definitions()) {
    const workflow = definition.name;
    for (const trigger of triggersOf(definition).filter((each) => each.kind === 'cron')) {
      let id = JSON.stringify([workflow, trigger.cron, trigger.timezone]);
      while (crons.has(id)) id += '+';
      crons.set(id, { id, workflow, trigger, compute, schedule: new Schedule(trigger) });
    }
  }
  return [...crons.values()];
}

function loadTriggers({ plan, environment }: ActiveRelease, log: (text: string) => void): ActiveTriggers {
  const triggers: ActiveTriggers = { crons: activeCronsOf({ plan, environment }), webhooks: new Map() };
  const compute = createEvaluator(plan, environment);
  const complaints = new Set<string>();
  for (const definition of plan.definitions()) {
    const workflow = definition.name;
    for (const trigger of webhooksOf(definition)) {
      const { keyOf, secretFormat } = SIGNATURE_SCHEMES[trigger.signature];
      const secret = Object.hasOwn(process.env, trigger.secret) ? (process.env[trigger.secret] as string) : '';
      const key = keyOf(secret);
      const cause = secret.trim() === '' ? 'is not set' : `must be ${secretFormat}`;
      if (!key)
        complaints.add(`A webhook of ${workflow} refuses every request: its secret ${trigger.secret} ${cause}.`);
      addToGroup(triggers.webhooks, workflow, { workflow, trigger, compute, key });
    }
  }
  for (const complaint of complaints) log(complaint);
  return triggers;
}

function createEvaluator(plan: Plan, environment: string | null): ActiveTrigger['compute'] {
  const { limits, environments } = plan.settings;
  const vars = environment === null ? plan.settings.vars : environments[environment];
  const outside = readEnvironment(secretsOfPlan(plan));
  return (expr, event) => {
    const roots: Record<string, Value> = { event, vars, env: outside.readBy('The trigger', [expr]).env };
    const scope = { name: (name: string): Value => roots[name], step: (): Value => undefined };
    return evaluate(expr, scope, limits.expressionWork, limits.valueBytes);
  };
}
