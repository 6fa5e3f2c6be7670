// Finding runs. Their memos say how they stand, so it needs no worker.
import type { WorkflowExecutionInfo } from '@temporalio/client';
import { requireSingleRun } from '../../runtime/core/refusal.ts';
import { hasEnded } from '../../runtime/core/runtime.ts';
import type { NamespaceConnection } from '../cluster/connection.ts';
import { type PublishedStatus, RUN_PREFIX, type RunMemo, type RunWorkflowResult } from '../protocol.ts';
import { loadSdk } from '../sdk.ts';

const ID_LENGTH = 20;

/** A run as it was last seen. */
export interface RunDescription extends RunMemo {
  /** Null while its workflow is open. */
  closedAt: number | null;
  /** It was ended from outside, so its journal has no end. */
  isTerminated: boolean;
  /** Changes whenever something happens to it. */
  version: string;
}

export async function describeRun(line: NamespaceConnection, id: string): Promise<RunDescription | undefined> {
  const found = await line.describe(RUN_PREFIX + id);
  if (!found) return undefined;
  const seen = toDescription(found);
  // It has news that no worker has dealt with yet.
  const hasNews = seen.closedAt === null && found.raw.pendingWorkflowTask;
  return hasNews ? { ...seen, posted: { ...seen.posted, status: 'running' } } : seen;
}

/** Waits for the end. Rejects if the run was terminated. */
export async function waitForResult(line: NamespaceConnection, id: string): Promise<RunWorkflowResult> {
  try {
    return await line.client.workflow.getHandle(RUN_PREFIX + id).result();
  } catch (error) {
    const { cause } = error as Error;
    if (cause instanceof loadSdk('client').ApplicationFailure) return cause.details?.[0] as RunWorkflowResult;
    throw error;
  }
}

/** By its id or a start of it. */
export async function findRun(line: NamespaceConnection, prefix: string): Promise<RunDescription> {
  const start = String(prefix).toLowerCase();
  const ids = new Set<string>();
  if (/^[\da-f]+$/.test(start) && start.length === ID_LENGTH) ids.add(start);
  else if (/^[\da-f]+$/.test(start) && start.length < ID_LENGTH) {
    for await (const { head } of scanRuns(line, [], start)) if (ids.add(head.id).size > 1) break;
  }
  const seen = await Promise.all([...ids].map((id) => describeRun(line, id)));
  return requireSingleRun(
    prefix,
    seen.flatMap((each) => (each ? { id: each.head.id, each } : [])),
  ).each;
}

/** From Temporal's index, which lags a little. Those that are open come first, then the latest to close. */
export async function* scanRuns(
  line: NamespaceConnection,
  conditions: string[],
  start = '',
): AsyncIterable<RunDescription> {
  const query = [
    `WorkflowId STARTS_WITH '${RUN_PREFIX}${start}'`,
    "ExecutionStatus != 'ContinuedAsNew'",
    ...conditions,
  ];
  const ids = new Set<string>();
  for await (const info of line.client.workflow.list({ query: query.join(' AND '), pageSize: 200 })) {
    if (!ids.has(info.workflowId)) yield toDescription(info);
    ids.add(info.workflowId);
  }
}

export const IS_OPEN = "ExecutionStatus = 'Running'";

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
  const seen = { head, inputDigest, closedAt, isTerminated, version: `${runId} ${historyLength}` };
  return { ...seen, posted: isTerminated ? terminatedStatus(posted, closedAt) : posted };
}

function terminatedStatus({ details }: PublishedStatus, closedAt: number | null): PublishedStatus {
  const error = { code: 'terminated', message: 'The run was terminated in Temporal, and nothing was undone.' };
  const ending = { status: 'failed', error } as const;
  return { status: 'failed', ended_at: closedAt, details: { uncertain: [], ...details, waiting: [], ending } };
}
