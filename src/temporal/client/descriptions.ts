// Finds runs in Temporal. Each run publishes its status in its workflow's memo, so this needs no worker.
import type { WorkflowExecutionDescription, WorkflowExecutionInfo } from '@temporalio/client';
import type { ConversationAddress } from '../../runtime/core/conversations.ts';
import { requireSingleRun } from '../../runtime/core/refusal.ts';
import { hasEnded } from '../../runtime/core/runtime.ts';
import type { NamespaceConnection } from '../cluster/connection.ts';
import {
  type ConversationMemo,
  type Draft,
  type PublishedStatus,
  RUN_PREFIX,
  type RunMemo,
  type RunWorkflowResult,
} from '../protocol.ts';
import { loadSdk } from '../sdk.ts';
import { conversationCoordinatorOf } from '../workflow-ids.ts';

const ID_LENGTH = 20;

/** A run as Temporal last described it. */
export interface RunDescription extends RunMemo {
  /** Null while its workflow is open. */
  closedAt: number | null;
  /** True if the workflow was terminated or timed out in Temporal, so that its journal has no end. */
  isTerminated: boolean;
  /** Changes whenever something happens in the workflow. */
  version: string;
  /** What the models that speak are writing. Temporal's index does not have this. */
  drafts?: Draft[];
}

export const IS_OPEN = "ExecutionStatus = 'Running'";

export async function describeRun(connection: NamespaceConnection, id: string): Promise<RunDescription | undefined> {
  const found = await connection.describe(RUN_PREFIX + id);
  if (!found) return undefined;
  const description = { ...toDescription(found), drafts: draftsOf(found) };
  // The run has received something that no worker has processed yet, so it no longer counts as waiting.
  const hasPendingTask = description.closedAt === null && found.raw.pendingWorkflowTask;
  return hasPendingTask ? { ...description, posted: { ...description.posted, status: 'running' } } : description;
}

function draftsOf({ raw }: WorkflowExecutionDescription): Draft[] {
  const { defaultPayloadConverter } = loadSdk('client');
  return (raw.pendingActivities ?? [])
    .flatMap(({ heartbeatDetails }) => heartbeatDetails?.payloads ?? [])
    .map((payload) => defaultPayloadConverter.fromPayload<Draft | number | undefined>(payload))
    .filter((details) => typeof details === 'object');
}

/** Returns what a conversation's coordinator has published, which is nothing if the conversation does not exist. */
export async function describeConversation(
  connection: NamespaceConnection,
  address: ConversationAddress,
): Promise<Partial<ConversationMemo>> {
  const found = await connection.describe(conversationCoordinatorOf(address).id);
  return (found?.status.name === 'RUNNING' && found.memo) || {};
}

/** Waits for the run to end. Rejects if the run was terminated. */
export async function waitForResult(connection: NamespaceConnection, id: string): Promise<RunWorkflowResult> {
  try {
    return await connection.client.workflow.getHandle(RUN_PREFIX + id).result();
  } catch (error) {
    const { cause } = error as Error;
    if (cause instanceof loadSdk('client').ApplicationFailure) return cause.details?.[0] as RunWorkflowResult;
    throw error;
  }
}

/** Finds a run by its id or by a prefix of the id. */
export async function findRun(connection: NamespaceConnection, prefix: string): Promise<RunDescription> {
  const idPrefix = String(prefix).toLowerCase();
  const ids = new Set<string>();
  if (/^[\da-f]+$/.test(idPrefix) && idPrefix.length === ID_LENGTH) ids.add(idPrefix);
  else if (/^[\da-f]+$/.test(idPrefix) && idPrefix.length < ID_LENGTH) {
    for await (const { head } of scanRuns(connection, [], idPrefix)) if (ids.add(head.id).size > 1) break;
  }
  const descriptions = await Promise.all([...ids].map((id) => describeRun(connection, id)));
  return requireSingleRun(
    prefix,
    descriptions.flatMap((each) => (each ? { id: each.head.id, each } : [])),
  ).each;
}

/**
 * Lists runs from Temporal's visibility index, which lags a little. Open runs come first, and then the most recently
 * closed.
 */
export async function* scanRuns(
  connection: NamespaceConnection,
  conditions: string[],
  idPrefix = '',
): AsyncIterable<RunDescription> {
  const query = [
    `WorkflowId STARTS_WITH '${RUN_PREFIX}${idPrefix}'`,
    "ExecutionStatus != 'ContinuedAsNew'",
    ...conditions,
  ];
  const ids = new Set<string>();
  for await (const info of connection.client.workflow.list({ query: query.join(' AND '), pageSize: 200 })) {
    if (!ids.has(info.workflowId)) yield toDescription(info);
    ids.add(info.workflowId);
  }
}

function toDescription({
  memo,
  status,
  closeTime,
  runId,
  historyLength,
}: Omit<WorkflowExecutionInfo, 'raw'>): RunDescription {
  const { head, inputDigest, posted } = memo as RunMemo;
  const isOpen = status.name === 'RUNNING' || status.name === 'CONTINUED_AS_NEW';
  const closedAt = isOpen ? null : (closeTime?.getTime() ?? head.started_at);
  const isTerminated = !isOpen && !hasEnded(posted.status);
  const description = { head, inputDigest, closedAt, isTerminated, version: `${runId} ${historyLength}` };
  return { ...description, posted: isTerminated ? terminatedStatus(posted, closedAt) : posted };
}

function terminatedStatus({ details }: PublishedStatus, closedAt: number | null): PublishedStatus {
  const error = { code: 'terminated', message: 'The run was terminated in Temporal, and nothing was undone.' };
  const ending = { status: 'failed', error } as const;
  return { status: 'failed', ended_at: closedAt, details: { uncertain: [], ...details, waiting: [], ending } };
}
