// Has Temporal delete every workflow that holds a part of a conversation, each with its history. Temporal does that in
// the background, so a workflow that has just closed may still be read for a minute or two.

import { blobWorkflowIdOf } from '../cluster/blob-store.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { NamespaceConnection } from '../cluster/connection.ts';
import { pageNameOf } from '../cluster/conversation-pages.ts';
import { feedbackWorkflowIdOf } from '../cluster/feedback.ts';
import { journalBlobPrefix } from '../cluster/journal-blobs.ts';
import { type ConversationMemo, type ConversationPage, type ConversationPosition, RUN_PREFIX } from '../protocol.ts';

const BATCH_SIZE = 16;

/** Whatever names a thing is erased after that thing, so a deletion that is cut off can be made again. */
export async function eraseConversation(
  { connection, blobs }: Cluster,
  coordinator: string,
  { generation, pages, tail }: ConversationPosition,
): Promise<void> {
  for (let number = 0; number < pages; number++) {
    const name = pageNameOf(generation, number);
    await eraseRuns(connection, (await blobs.get<ConversationPage>(name))?.runs ?? []);
    await blobs.erase(name);
  }
  await eraseRuns(connection, tail.runs);

  // Another deletion may have finished meanwhile, and a new conversation may have taken the id.
  const isOurs = (memo: unknown): boolean => (memo as ConversationMemo | undefined)?.generation === generation;
  const current = await connection.describe(coordinator);
  for await (const { runId, memo } of connection.client.workflow.list({ query: `WorkflowId = '${coordinator}'` })) {
    if (isOurs(memo) && runId !== current?.runId) await connection.erase(coordinator, runId);
  }
  if (current && isOurs(current.memo)) await connection.erase(coordinator, current.runId);
}

/** Erases every execution of the runs, the blobs of their journals, and their feedback. */
async function eraseRuns(connection: NamespaceConnection, runs: string[]): Promise<void> {
  for (let at = 0; at < runs.length; at += BATCH_SIZE) {
    const batch = runs.slice(at, at + BATCH_SIZE);
    const conditions = batch.flatMap((run) => [
      `(WorkflowId = '${RUN_PREFIX}${run}' AND ExecutionStatus = 'ContinuedAsNew')`,
      `WorkflowId STARTS_WITH '${blobWorkflowIdOf(journalBlobPrefix(run))}'`,
      `WorkflowId = '${feedbackWorkflowIdOf(run)}'`,
    ]);
    for await (const { workflowId, runId } of connection.client.workflow.list({ query: conditions.join(' OR ') }))
      await connection.erase(workflowId, runId);
    await Promise.all(batch.map((run) => connection.erase(RUN_PREFIX + run)));
  }
}
