import type { Plan } from '../../plan/plan.ts';
import type { Schema } from '../../plan/reference.ts';
import { admitNames } from '../../runtime/admission.ts';
import { admitData, planAwaiting, requireAwaited } from '../../runtime/deliver.ts';
import { Refusal } from '../../runtime/refusal.ts';
import type { Delivery, SentEvent } from '../../runtime/service.ts';
import { waitId } from '../../runtime/wait-id.ts';
import { required } from '../cluster/deployments.ts';
import type { Cluster } from '../cluster/index.ts';
import { digestOf, eventDesk } from '../desks.ts';
import { bytesOf, requireSmall } from '../payload.ts';
import type { EventMessage, EventReply, Listener } from '../protocol.ts';
import { purposeOf } from './receipts.ts';
import { OPEN, scan, sight } from './sightings.ts';
import { viewOf } from './views.ts';

/** Asks the event's desk which wait is first, checks the data for that wait, and hands it in. */
export async function sendEvent(cluster: Cluster, sent: SentEvent): Promise<Delivery> {
  admitNames(sent);
  const desk = eventDesk(sent);
  const ask = (message: EventMessage): Promise<EventReply> => cluster.line.ask(desk, message);
  const ids = (['id', 'receipt'] as const).flatMap((name) => (sent[name] ? digestOf(name, sent[name]) : []));
  let reply = await ask({ kind: 'look', ids });
  while ('first' in reply) {
    const { plan, schema } = (await waitOf(cluster, reply.first)) ?? { plan: await planFor(cluster, sent) };
    const data = admitData(plan, sent);
    requireSmall("The event's data", data);
    requireAwaited(plan, sent.event, data, schema);
    const purpose = sent.receipt === undefined ? undefined : await purposeOf(cluster, sent.receipt, { desk: desk.id });
    if (purpose && purpose.desk !== desk.id) return { delivery: 'duplicate', run: purpose.run ?? null };
    reply = await ask({ kind: 'post', ids, data, bytes: bytesOf(data), checkedFor: reply.first });
  }
  if ('delivery' in reply) return reply;
  throw new Refusal(
    'too-large',
    'The events with this name and key that no wait has taken would pass 2 MB, the most that Temporal holds in one piece.',
  );
}

async function waitOf(
  cluster: Cluster,
  listener: Listener | null,
): Promise<{ plan: Plan; schema?: Schema } | undefined> {
  const seen = listener && (await sight(cluster.line, listener.run));
  if (!listener || !seen) return undefined;
  const { waiting, release } = await viewOf(cluster, seen);
  const awaited = waiting.find(({ id }) => id === waitId(listener.run, listener.ordinal))?.events?.[listener.choice];
  return awaited && { plan: cluster.releases.planOf(release), schema: (awaited.schema ?? true) as Schema };
}

/** Finding the releases of unfinished runs is slow, so the active one is tried first. */
async function planFor({ line, deployments, releases }: Cluster, sent: SentEvent): Promise<Plan> {
  const { plan, release } = required(await deployments.active());
  try {
    requireAwaited(planAwaiting([plan], sent), sent.event, admitData(plan, sent), undefined);
    return plan;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
  const inUse = new Set([release]);
  for await (const { head } of scan(line, [OPEN])) inUse.add(head.release);
  const loaded = await Promise.all([...inUse].map((id) => releases.load(id, 'plan')));
  return planAwaiting(
    loaded.map((each) => each.plan),
    sent,
  );
}
