import type { Cluster } from '../cluster/cluster.ts';
import { hashForId } from '../workflow-ids.ts';

const RECEIPT_RETENTION = 30 * 86_400_000;

/** What a trigger's firing was for: a run to start, or the desk of an event. */
export type ReceiptTarget = { run: string; desk?: undefined } | { desk: string; run?: undefined };

/**
 * Binds a receipt to the first purpose that it comes with, and gives that. The work itself counts once by its own
 * id, so a firing that was cut off between the two can be made again.
 */
export async function bindReceipt(
  { shelves }: Cluster,
  receipt: string,
  purpose: ReceiptTarget,
): Promise<ReceiptTarget> {
  const name = `receipt/${hashForId(receipt)}`;
  return (await shelves.label(name, purpose, RECEIPT_RETENTION))
    ? purpose
    : ((await shelves.labelOf<ReceiptTarget>(name)) ?? purpose);
}
