// Checks an event that is sent to a runtime against the `wait` steps that could receive it.
import type { Json } from '../../expr/value.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Schema } from '../../plan/reference.ts';
import type { AwaitedEvent } from '../../plan/step.ts';
import { suggest } from '../../plan/suggest.ts';
import { eventsAwaitedBy } from '../../plan/walk.ts';
import { validateWithDefaults } from '../../schema/validate.ts';
import { Refusal } from './refusal.ts';
import type { SentEvent } from './runtime.ts';
import { requireSchemaMatch, validateValue } from './validation.ts';

const awaitedByPlan = new WeakMap<Plan, AwaitedEvent[]>();

/**
 * Throws if the event's data has the wrong shape. `waitSchema` is the schema of the wait that will receive the event. If
 * no run waits yet, the data must match at least one of the plan's waits for that event.
 */
export function requireEventSchemaMatch(plan: Plan, event: string, data: Json, waitSchema: Schema | undefined): void {
  const schemas = waitSchema === undefined ? eventSchemas(plan, event) : [waitSchema];
  const schema = schemas.find((each) => validateWithDefaults(each, data).ok) ?? schemas[0] ?? true;
  requireSchemaMatch(schema, data, `Invalid data for event ${event}`);
}

export function validateEventData(plan: Plan, sent: SentEvent): Json {
  return validateValue(plan, "The event's data", sent.data ?? null);
}

/**
 * Returns the plan to check an event against when no run waits for it yet. An event that no step waits for is refused,
 * because it is most likely a typo and would be stored forever.
 */
export function findPlanAwaiting(plans: Iterable<Plan>, sent: SentEvent): Plan {
  const seen: Plan[] = [];
  for (const plan of plans) {
    if (eventSchemas(plan, sent.event).some((schema) => validateWithDefaults(schema, validateEventData(plan, sent)).ok))
      return plan;
    seen.push(plan);
  }
  const awaiting = seen.find((plan) => eventSchemas(plan, sent.event).length > 0);
  if (awaiting) return awaiting;
  const names = seen.flatMap(awaitedEvents).map(({ event }) => event);
  const suggestion = suggest(sent.event, names);
  const hint = suggestion ? ` Did you mean ${suggestion}?` : '';
  throw new Refusal('unknown', `No step waits for an event named ${JSON.stringify(sent.event)}.${hint}`);
}

function eventSchemas(plan: Plan, name: string): Schema[] {
  return awaitedEvents(plan).flatMap(({ event, schema }) => (event === name ? [schema ?? true] : []));
}

function awaitedEvents(plan: Plan): AwaitedEvent[] {
  const awaited = awaitedByPlan.get(plan) ?? plan.definitions().flatMap(eventsAwaitedBy);
  awaitedByPlan.set(plan, awaited);
  return awaited;
}
