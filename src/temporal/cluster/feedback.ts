// Stores users' feedback. A run that has ended takes no more messages, so its feedback is the memo of a workflow of its own.
import type { RunHeader } from '../../runtime/core/run-record.ts';
import type { Feedback } from '../../runtime/core/runtime.ts';
import { BLOB_WORKFLOW, TASK_QUEUE } from '../protocol.ts';
import { blobWorkflowIdOf } from './blob-store.ts';
import type { NamespaceConnection } from './connection.ts';

const LIFETIME = 30 * 86_400_000;

interface StoredFeedback extends Feedback {
  head: RunHeader;
}

export const feedbackWorkflowIdOf = (run: string): string => blobWorkflowIdOf(`feedback/${run}`);

export async function putFeedback({ client }: NamespaceConnection, head: RunHeader, feedback: Feedback): Promise<void> {
  await client.workflow.start(BLOB_WORKFLOW, {
    workflowId: feedbackWorkflowIdOf(head.id),
    taskQueue: TASK_QUEUE,
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    workflowExecutionTimeout: LIFETIME,
    memo: { label: { head, ...feedback } satisfies StoredFeedback },
  });
}

export async function getFeedback(connection: NamespaceConnection, run: string): Promise<Feedback | null> {
  const stored = (await connection.describe(feedbackWorkflowIdOf(run)))?.memo?.label as StoredFeedback | undefined;
  return stored ? { score: stored.score, comment: stored.comment } : null;
}

/** Lists the current feedback that was given from a time on. */
export async function* scanFeedback({ client }: NamespaceConnection, since: number): AsyncIterable<StoredFeedback> {
  const query = `WorkflowId STARTS_WITH '${feedbackWorkflowIdOf('')}' AND ExecutionStatus = 'Running'
                 AND StartTime >= '${new Date(since).toISOString()}'`;
  for await (const { memo } of client.workflow.list({ query, pageSize: 200 })) yield memo?.label as StoredFeedback;
}
