// Starts runs and sends events on Temporal. A receipt is the idempotency key of one firing of a trigger: a second
// request with the same receipt neither starts a run nor sends an event.

import { randomUUID } from 'node:crypto';
import type { Plan } from '../../plan/plan.ts';
import type { Schema } from '../../plan/reference.ts';
import {
  type ConversationAddress,
  conversationOf,
  MAX_QUEUED_MESSAGES,
  tooManyMessagesError,
} from '../../runtime/core/conversations.ts';
import { findPlanAwaiting, requireEventSchemaMatch, validateEventData } from '../../runtime/core/events.ts';
import { DuplicateStart, Refusal } from '../../runtime/core/refusal.ts';
import { runningCandidate } from '../../runtime/core/rollout/decision.ts';
import { routeStart } from '../../runtime/core/rollout/routing.ts';
import type { RunHeader } from '../../runtime/core/run-record.ts';
import { type Delivery, type SentEvent, type StartRequest, waitId } from '../../runtime/core/runtime.ts';
import { inputDigest, prepareRun, requireKeyUsable, requireSameRequest } from '../../runtime/core/start.ts';
import { validateEventNames } from '../../runtime/core/validation.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { requireActive } from '../cluster/deployments.ts';
import { jsonByteLength, requireFitsPayload } from '../payload.ts';
import {
  type AdmissionReply,
  type ConversationMessage,
  type EventMessage,
  type EventReply,
  type EventWaitRef,
  RUN_PREFIX,
  type RunMemo,
  type RunWorkflowInput,
  TASK_TIMEOUT,
} from '../protocol.ts';
import { conversationCoordinatorOf, eventCoordinatorOf, hashForId } from '../workflow-ids.ts';
import { describeConversation, describeRun, findRun, IS_OPEN, type RunDescription, scanRuns } from './descriptions.ts';
import { toRunView } from './views.ts';

const RECEIPT_RETENTION = 30 * 86_400_000;

/** Starts a run on the active release or the candidate, or finds the one with its key. */
export async function startRun(cluster: Cluster, request: StartRequest): Promise<RunDescription> {
  const { connection, deployments } = cluster;
  const active = requireActive(await deployments.active());
  const chosen = routeStart(active, runningCandidate(active), request);
  const { header: head, input } = prepareRun(chosen, chosen.plan, request);
  requireFitsPayload('The input', input);
  const { kind, name, key } = head;
  const { receipt } = request;
  // The id is derived from the key, so that Temporal rejects a second start. It includes the namespace, because
  // idempotency keys are made from it.
  const conversation = conversationOf(head);
  if (conversation) head.id = await admitMessage(cluster, conversation, head);
  else if (key !== null || receipt !== undefined) {
    head.id = hashForId(connection.namespace, kind, name, key, key === null ? (receipt as string) : null).slice(
      0,
      head.id.length,
    );
  }
  const target = receipt === undefined ? undefined : await bindReceipt(cluster, receipt, { run: head.id });
  if (target && target.run !== head.id) throw new DuplicateStart(target.run ?? null);

  const memo: RunMemo = {
    head,
    inputDigest: key === null ? null : inputDigest(head.id, input),
    posted: { status: 'running', ended_at: null, details: { ending: null, waiting: [], uncertain: [] } },
  };
  const workflowTaskTimeout = TASK_TIMEOUT.first;
  const args: [RunWorkflowInput] = [{ head, input }];
  if (
    await connection.startOnce(`${kind} ${name}`, { workflowId: RUN_PREFIX + head.id, args, memo, workflowTaskTimeout })
  ) {
    return { ...memo, closedAt: null, isTerminated: false, version: '' };
  }
  if (key === null && receipt !== undefined) throw new DuplicateStart(head.id);
  const earlier = await findRun(connection, head.id);
  requireKeyUsable(chosen.plan, earlier.head, request);
  requireSameRequest(earlier.head, earlier.inputDigest === memo.inputDigest, head, request);
  return earlier;
}

/**
 * Gets a message a place in its conversation's queue, unless it has been sent before, and returns the id of its run.
 * The id depends on the generation, so that a message's id can be used again once the conversation has been deleted.
 */
async function admitMessage({ connection }: Cluster, address: ConversationAddress, head: RunHeader): Promise<string> {
  const known = (await describeConversation(connection, address)).generation;
  for (let generation = known || randomUUID(); ; ) {
    const run = hashForId(generation, head.key ?? head.id).slice(0, head.id.length);
    if (await describeRun(connection, run)) return run;
    const message: ConversationMessage = { kind: 'admit', run, generation, maxQueued: MAX_QUEUED_MESSAGES };
    const reply = await connection.askCoordinator<AdmissionReply>(conversationCoordinatorOf(address), message);
    if (reply === 'admitted') return run;
    if (reply === 'full') throw tooManyMessagesError();
    if (reply === 'deleting')
      throw new Refusal('conflict', 'This conversation is being deleted. If that was cut off, delete it again.');
    generation = reply.generation;
  }
}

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

/**
 * What a trigger's firing was for: a run to start, or an event. `desk` is the workflow id of the event's coordinator.
 */
export type ReceiptTarget = { run: string; desk?: undefined } | { desk: string; run?: undefined };

/**
 * Binds a receipt to the first target that it arrives with, and returns that target. The start or the event is
 * deduplicated by its own id, so a firing that was interrupted after this step can be repeated.
 */
export async function bindReceipt({ blobs }: Cluster, receipt: string, target: ReceiptTarget): Promise<ReceiptTarget> {
  const name = `receipt/${hashForId(receipt)}`;
  return (await blobs.putSmall(name, target, RECEIPT_RETENTION))
    ? target
    : ((await blobs.getSmall<ReceiptTarget>(name)) ?? target);
}
