// Makes each firing of a trigger count once on Temporal.
import type { Cluster } from '../cluster/cluster.ts';
import { hashForId } from '../workflow-ids.ts';

const RECEIPT_RETENTION = 30 * 86_400_000;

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
