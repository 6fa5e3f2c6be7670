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
  const { line, deployments } = cluster;
  const active = requireActive(await deployments.active());
  const { head, input } = prepareRun(active, active.plan, request);
  requireFitsPayload('The input', input);
  const { kind, name, key } = head;
  const { receipt } = request;
  // Idempotency keys are made from the id, and must differ from one namespace to the next.
  if (key !== null || receipt !== undefined) {
    head.id = hashForId(line.namespace, kind, name, key, key === null ? (receipt as string) : null).slice(
      0,
      head.id.length,
    );
  }
  const purpose = receipt === undefined ? undefined : await bindReceipt(cluster, receipt, { run: head.id });
  if (purpose && purpose.run !== head.id) throw new DuplicateStart(purpose.run ?? null);

  const memo: RunMemo = {
    head,
    inputDigest: key === null ? null : inputDigest(head.id, input),
    posted: { status: 'running', ended_at: null, details: { ending: null, waiting: [], uncertain: [] } },
  };
  const workflowTaskTimeout = TASK_TIMEOUT.first;
  const args: [RunWorkflowInput] = [{ head, input }];
  if (await line.startOnce(`${kind} ${name}`, { workflowId: RUN_PREFIX + head.id, args, memo, workflowTaskTimeout })) {
    return { ...memo, closedAt: null, isTerminated: false, version: '' };
  }
  if (key === null && receipt !== undefined) throw new DuplicateStart(head.id);
  const earlier = await findRun(line, head.id);
  requireKeyUsable(active.plan, earlier.head, request);
  requireSameRequest(earlier.head, earlier.inputDigest === memo.inputDigest, head, request);
  return earlier;
}
