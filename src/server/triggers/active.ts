// Prepares the triggers of the active release for firing: parses their schedules, reads their secrets, and binds their
// expressions to the release's variables.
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

/** A trigger of the active release, ready to fire. */
export interface ActiveTrigger<T extends Trigger = Trigger> {
  workflow: string;
  trigger: T;
  /** Evaluates one of the trigger's expressions for an event, with `vars` and `env` already bound. */
  evaluateExpr(expr: Expr, event: JsonObject): Value;
}

export interface ActiveCron extends ActiveTrigger<CronTrigger> {
  /** The id stays the same across releases, as long as the workflow's name and the schedule do. */
  id: string;
  schedule: Schedule;
}

export interface ActiveWebhook extends ActiveTrigger<WebhookTrigger> {
  /** The key that signs requests. It is absent if the secret is not set, or has the wrong format. */
  key?: Buffer;
}

export interface ActiveTriggers {
  crons: ActiveCron[];
  /** The webhooks of each workflow, by the workflow's name. */
  webhooks: Map<string, ActiveWebhook[]>;
}

/**
 * Returns a getter for the active release's triggers. The getter returns the same object until another release or
 * environment is deployed.
 */
export function activeTriggers(server: Pick<ServerContext, 'active' | 'log'>): () => ActiveTriggers {
  let cached: { release: string; environment: string | null; triggers: ActiveTriggers } | undefined;
  return () => {
    const active = server.active();
    const { release, environment } = active;
    if (cached?.release !== release || cached.environment !== environment)
      cached = { release, environment, triggers: loadTriggers(active, server.log) };
    return cached.triggers;
  };
}

export function activeCronsOf({ plan, environment }: Pick<ActiveRelease, 'plan' | 'environment'>): ActiveCron[] {
  const evaluateExpr = createEvaluator(plan, environment);
  const crons = new Map<string, ActiveCron>();
  for (const definition of plan.definitions()) {
    const workflow = definition.name;
    for (const trigger of triggersOf(definition).filter((each) => each.kind === 'cron')) {
      let id = JSON.stringify([workflow, trigger.cron, trigger.timezone]);
      while (crons.has(id)) id += '+';
      crons.set(id, { id, workflow, trigger, evaluateExpr, schedule: new Schedule(trigger) });
    }
  }
  return [...crons.values()];
}

function loadTriggers({ plan, environment }: ActiveRelease, log: (text: string) => void): ActiveTriggers {
  const triggers: ActiveTriggers = { crons: activeCronsOf({ plan, environment }), webhooks: new Map() };
  const evaluateExpr = createEvaluator(plan, environment);
  const warnings = new Set<string>();
  for (const definition of plan.definitions()) {
    const workflow = definition.name;
    for (const trigger of webhooksOf(definition)) {
      const { keyOf, secretFormat } = SIGNATURE_SCHEMES[trigger.signature];
      const secret = Object.hasOwn(process.env, trigger.secret) ? (process.env[trigger.secret] as string) : '';
      const key = keyOf(secret);
      const problem = secret.trim() === '' ? 'is not set' : `must be ${secretFormat}`;
      if (!key)
        warnings.add(`A webhook of ${workflow} refuses every request: its secret ${trigger.secret} ${problem}.`);
      addToGroup(triggers.webhooks, workflow, { workflow, trigger, evaluateExpr, key });
    }
  }
  for (const warning of warnings) log(warning);
  return triggers;
}

function createEvaluator(plan: Plan, environment: string | null): ActiveTrigger['evaluateExpr'] {
  const { limits, environments } = plan.settings;
  const vars = environment === null ? plan.settings.vars : environments[environment];
  const processEnvironment = readEnvironment(secretsOfPlan(plan));
  return (expr, event) => {
    const roots: Record<string, Value> = {
      event,
      vars,
      env: processEnvironment.variablesFor('The trigger', [expr]).env,
    };
    const scope = { name: (name: string): Value => roots[name], step: (): Value => undefined };
    return evaluate(expr, scope, limits.expressionWork, limits.valueBytes);
  };
}
