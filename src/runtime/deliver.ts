import type { Json } from '../expr/value.ts';
import type { Plan } from '../plan/plan.ts';
import type { Schema } from '../plan/reference.ts';
import type { AwaitedEvent } from '../plan/step.ts';
import { suggest } from '../plan/suggest.ts';
import { eventsAwaitedBy } from '../plan/walk.ts';
import { validateWithDefaults } from '../schema/validate.ts';
import { admitValue, requireFit } from './admission.ts';
import { Refusal } from './refusal.ts';
import type { Delivery, SentEvent } from './service.ts';
import type { Store } from './store/store.ts';

const awaitedByPlan = new WeakMap<Plan, AwaitedEvent[]>();

/** Hands an event to its wait, or keeps it. Call it inside a transaction. */
export function deliver(store: Store, plan: Plan, sent: SentEvent, data: Json): Delivery {
  const idOf = (run: number | null | undefined): string | null => (run ? store.runs.get(run).id : null);
  const earlier =
    store.receipts.find(sent.receipt) ?? (sent.id === undefined ? undefined : store.events.sentBefore(sent, sent.id));
  if (earlier) return { delivery: 'duplicate', run: idOf(earlier.run) };

  const listener = store.events.listenerOf(sent);
  requireAwaited(plan, sent.event, data, listener && JSON.parse(listener.schema));
  store.events.add(sent, sent.id, data, listener);
  store.receipts.add(sent.receipt, listener?.run ?? null);
  return { delivery: listener ? 'delivered' : 'kept', run: idOf(listener?.run) };
}

/** `waiting` is the schema of the wait that it goes to. An early event is refused only if it fits none of the plan's. */
export function requireAwaited(plan: Plan, event: string, data: Json, waiting: Schema | undefined): void {
  const schemas = waiting === undefined ? schemasOf(plan, event) : [waiting];
  const schema = schemas.find((each) => validateWithDefaults(each, data).ok) ?? schemas[0] ?? true;
  requireFit(schema, data, `Invalid data for event ${event}`);
}

export function admitData(plan: Plan, sent: SentEvent): Json {
  return admitValue(plan, "The event's data", sent.data ?? null);
}

/** The plan to judge an early event by. One that no step waits for is a slip, and would be kept for ever. */
export function planAwaiting(plans: Iterable<Plan>, sent: SentEvent): Plan {
  const seen: Plan[] = [];
  for (const plan of plans) {
    if (schemasOf(plan, sent.event).some((schema) => validateWithDefaults(schema, admitData(plan, sent)).ok))
      return plan;
    seen.push(plan);
  }
  const awaiting = seen.find((plan) => schemasOf(plan, sent.event).length > 0);
  if (awaiting) return awaiting;
  const names = seen.flatMap(awaitedIn).map(({ event }) => event);
  const near = suggest(sent.event, names);
  const hint = near ? ` Did you mean ${near}?` : '';
  throw new Refusal('unknown', `No step waits for an event named ${JSON.stringify(sent.event)}.${hint}`);
}

function schemasOf(plan: Plan, name: string): Schema[] {
  return awaitedIn(plan).flatMap(({ event, schema }) => (event === name ? [schema ?? true] : []));
}

function awaitedIn(plan: Plan): AwaitedEvent[] {
  const awaited = awaitedByPlan.get(plan) ?? plan.definitions().flatMap(eventsAwaitedBy);
  awaitedByPlan.set(plan, awaited);
  return awaited;
}
