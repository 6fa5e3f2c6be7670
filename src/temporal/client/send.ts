import type { Plan } from '../../plan/plan.ts';
import type { Schema } from '../../plan/reference.ts';
import { findPlanAwaiting, requireEventSchemaMatch, validateEventData } from '../../runtime/core/events.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import { type Delivery, type SentEvent, waitId } from '../../runtime/core/runtime.ts';
import { validateEventNames } from '../../runtime/core/validation.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { requireActive } from '../cluster/deployments.ts';
import { jsonByteLength, requireFitsPayload } from '../payload.ts';
import type { EventMessage, EventReply, EventWaitRef } from '../protocol.ts';
import { eventCoordinatorOf, hashForId } from '../workflow-ids.ts';
import { describeRun, IS_OPEN, scanRuns } from './descriptions.ts';
import { bindReceipt } from './receipts.ts';
import { toRunView } from './views.ts';

/** Asks the event's desk which wait is first, checks the data for that wait, and hands it in. */
export async function sendEvent(cluster: Cluster, sent: SentEvent): Promise<Delivery> {
  validateEventNames(sent);
  const desk = eventCoordinatorOf(sent);
  const ask = (message: EventMessage): Promise<EventReply> => cluster.line.ask(desk, message);
  const ids = (['id', 'receipt'] as const).flatMap((name) => (sent[name] ? hashForId(name, sent[name]) : []));
  let reply = await ask({ kind: 'look', ids });
  while ('first' in reply) {
    const { plan, schema } = (await findAwaitedSchema(cluster, reply.first)) ?? { plan: await planFor(cluster, sent) };
    const data = validateEventData(plan, sent);
    requireFitsPayload("The event's data", data);
    requireEventSchemaMatch(plan, sent.event, data, schema);
    const purpose =
      sent.receipt === undefined ? undefined : await bindReceipt(cluster, sent.receipt, { desk: desk.id });
    if (purpose && purpose.desk !== desk.id) return { delivery: 'duplicate', run: purpose.run ?? null };
    reply = await ask({ kind: 'post', ids, data, bytes: jsonByteLength(data), checkedFor: reply.first });
  }
  if ('delivery' in reply) return reply;
  throw new Refusal(
    'too-large',
    'The events with this name and key that no wait has taken would pass 2 MB, the most that Temporal holds in one piece.',
  );
}

async function findAwaitedSchema(
  cluster: Cluster,
  listener: EventWaitRef | null,
): Promise<{ plan: Plan; schema?: Schema } | undefined> {
  const seen = listener && (await describeRun(cluster.line, listener.run));
  if (!listener || !seen) return undefined;
  const { waiting, release } = await toRunView(cluster, seen);
  const awaited = waiting.find(({ id }) => id === waitId(listener.run, listener.ordinal))?.events?.[listener.choice];
  return awaited && { plan: cluster.releases.planOf(release), schema: (awaited.schema ?? true) as Schema };
}

/** Finding the releases of unfinished runs is slow, so the active one is tried first. */
async function planFor({ line, deployments, releases }: Cluster, sent: SentEvent): Promise<Plan> {
  const { plan, release } = requireActive(await deployments.active());
  try {
    requireEventSchemaMatch(findPlanAwaiting([plan], sent), sent.event, validateEventData(plan, sent), undefined);
    return plan;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
  const inUse = new Set([release]);
  for await (const { head } of scanRuns(line, [IS_OPEN])) inUse.add(head.release);
  const loaded = await Promise.all([...inUse].map((id) => releases.load(id, 'plan')));
  return findPlanAwaiting(
    loaded.map((each) => each.plan),
    sent,
  );
}
