import { DuplicateStart } from '../../runtime/core/refusal.ts';
import type { StartRequest } from '../../runtime/core/runtime.ts';
import { inputDigest, prepareRun, requireKeyUsable, requireSameRequest } from '../../runtime/core/start.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { requireActive } from '../cluster/deployments.ts';
import { requireFitsPayload } from '../payload.ts';
import { RUN_PREFIX, type RunMemo, type RunWorkflowInput, TASK_TIMEOUT } from '../protocol.ts';
import { hashForId } from '../workflow-ids.ts';
import { findRun, type RunDescription } from './descriptions.ts';
import { bindReceipt } from './receipts.ts';

/** Starts a run on the active release, or finds the one with its key. */
export async function startRun(cluster: Cluster, request: StartRequest): Promise<RunDescription> {
  const { connection, deployments } = cluster;
  const active = requireActive(await deployments.active());
  const { head, input } = prepareRun(active, active.plan, request);
  requireFitsPayload('The input', input);
  const { kind, name, key } = head;
  const { receipt } = request;
  // The id is derived from the key, so that Temporal rejects a second start. It includes the namespace, because
  // idempotency keys are made from it.
  if (key !== null || receipt !== undefined) {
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
  requireKeyUsable(active.plan, earlier.head, request);
  requireSameRequest(earlier.head, earlier.inputDigest === memo.inputDigest, head, request);
  return earlier;
}
