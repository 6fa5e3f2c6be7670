// Overlapping messages to generated chats, with faults at every point. No rule may break.
import { CHATS, reportSweep } from '../executions/sweep.ts';
import type { Options } from '../suite.ts';

export default function chatExecutions({ sizes: [wanted = 200_000, firstCatalog = 1] = [] }: Options): Promise<void> {
  return reportSweep(CHATS, firstCatalog, wanted);
}
