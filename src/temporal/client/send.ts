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

/**
 * Sends an event. It asks the event's coordinator which wait is first in line, checks the data against that wait's
 * schema, and posts the event. If another wait has become first meanwhile, it checks again.
 */
export async function sendEvent(cluster: Cluster, sent: SentEvent): Promise<Delivery> {
  validateEventNames(sent);
  const coordinator = eventCoordinatorOf(sent);
  const request = (message: EventMessage): Promise<EventReply> =>
    cluster.connection.askCoordinator(coordinator, message);
  const ids = (['id', 'receipt'] as const).flatMap((name) => (sent[name] ? hashForId(name, sent[name]) : []));
  let reply = await request({ kind: 'look', ids });
  while ('first' in reply) {
    const { plan, schema } = (await findAwaitedSchema(cluster, reply.first)) ?? { plan: await planFor(cluster, sent) };
    const data = validateEventData(plan, sent);
    requireFitsPayload("The event's data", data);
    requireEventSchemaMatch(plan, sent.event, data, schema);
    const target =
      sent.receipt === undefined ? undefined : await bindReceipt(cluster, sent.receipt, { desk: coordinator.id });
    if (target && target.desk !== coordinator.id) return { delivery: 'duplicate', run: target.run ?? null };
    reply = await request({ kind: 'post', ids, data, bytes: jsonByteLength(data), checkedFor: reply.first });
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
  const description = listener && (await describeRun(cluster.connection, listener.run));
  if (!listener || !description) return undefined;
  const { waiting, release } = await toRunView(cluster, description);
  const awaited = waiting.find(({ id }) => id === waitId(listener.run, listener.ordinal))?.events?.[listener.choice];
  return awaited && { plan: cluster.releases.planOf(release), schema: (awaited.schema ?? true) as Schema };
}

/**
 * Finds the plan to check an event against when no run waits for it. Listing unfinished runs is slow, so the active
 * release is tried first.
 */
async function planFor({ connection, deployments, releases }: Cluster, sent: SentEvent): Promise<Plan> {
  const { plan, release } = requireActive(await deployments.active());
  try {
    requireEventSchemaMatch(findPlanAwaiting([plan], sent), sent.event, validateEventData(plan, sent), undefined);
    return plan;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
  const inUse = new Set([release]);
  for await (const { head } of scanRuns(connection, [IS_OPEN])) inUse.add(head.release);
  const loaded = await Promise.all([...inUse].map((id) => releases.load(id, 'plan')));
  return findPlanAwaiting(
    loaded.map((each) => each.plan),
    sent,
  );
}
