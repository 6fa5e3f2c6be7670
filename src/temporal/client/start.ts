import { Duplicate } from '../../runtime/refusal.ts';
import type { StartRequest } from '../../runtime/service.ts';
import { admitRun, requireKeyUsable, requireSameWork } from '../../runtime/start.ts';
import { inputDigest } from '../../runtime/store/pruning.ts';
import { required } from '../cluster/deployments.ts';
import type { Cluster } from '../cluster/index.ts';
import { digestOf } from '../desks.ts';
import { requireSmall } from '../payload.ts';
import { RUN_PREFIX, type RunMemo, type RunStart, TASK_TIMEOUT } from '../protocol.ts';
import { purposeOf } from './receipts.ts';
import { find, type Sighting } from './sightings.ts';

/** Starts a run on the active release, or finds the one with its key. */
export async function startRun(cluster: Cluster, request: StartRequest): Promise<Sighting> {
  const { line, deployments } = cluster;
  const active = required(await deployments.active());
  const { head, input } = admitRun(active, active.plan, request);
  requireSmall('The input', input);
  const { kind, name, key } = head;
  const { receipt } = request;
  // Idempotency keys are made from the id, and must differ from one namespace to the next.
  if (key !== null || receipt !== undefined) {
    head.id = digestOf(line.namespace, kind, name, key, key === null ? (receipt as string) : null).slice(
      0,
      head.id.length,
    );
  }
  const purpose = receipt === undefined ? undefined : await purposeOf(cluster, receipt, { run: head.id });
  if (purpose && purpose.run !== head.id) throw new Duplicate(purpose.run ?? null);

  const memo: RunMemo = {
    head,
    inputDigest: key === null ? null : inputDigest(head.id, input),
    posted: { status: 'running', ended_at: null, details: { ending: null, waiting: [], uncertain: [] } },
  };
  const workflowTaskTimeout = TASK_TIMEOUT.first;
  const args: [RunStart] = [{ head, input }];
  if (await line.startOnce(`${kind} ${name}`, { workflowId: RUN_PREFIX + head.id, args, memo, workflowTaskTimeout })) {
    return { ...memo, closedAt: null, isTerminated: false, version: '' };
  }
  if (key === null && receipt !== undefined) throw new Duplicate(head.id);
  const earlier = await find(line, head.id);
  requireKeyUsable(active.plan, earlier.head, request);
  requireSameWork(earlier.head, earlier.inputDigest === memo.inputDigest, head, request);
  return earlier;
}
