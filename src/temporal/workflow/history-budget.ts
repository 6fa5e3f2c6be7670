// Keeps a run within Temporal's limits on one workflow task and on one history.
import { sleep, workflowInfo } from '@temporalio/workflow';

/** Everything that one task writes goes in one message of at most 4 MB, and the next payload may be 2 MiB. */
const MAX_TASK_BYTES = 1_500_000;
/**
 * A history is limited to 51,200 events or 50 MB. Above these sizes no call starts, so that those in flight can finish.
 */
const MAX_HISTORY = { events: 20_000, bytes: 16_000_000 };

/** Counts the bytes that the current workflow task has written. */
export class TaskBudget {
  #historyLengthAtTask = 0;
  #bytes = 0;

  get isSpent(): boolean {
    return this.#historyLengthAtTask === workflowInfo().historyLength && this.#bytes > MAX_TASK_BYTES;
  }

  spend(bytes: number): void {
    const { historyLength } = workflowInfo();
    this.#bytes = (historyLength === this.#historyLengthAtTask ? this.#bytes : 0) + bytes;
    this.#historyLengthAtTask = historyLength;
  }

  /** Ends the current task by sleeping, since only a later task can see a timer fire. */
  async renew(): Promise<void> {
    await sleep(1);
  }
}

export function isHistoryFull(): boolean {
  const { historyLength, historySize } = workflowInfo();
  return historyLength > MAX_HISTORY.events || historySize > MAX_HISTORY.bytes;
}

export function isHistoryLong(): boolean {
  return workflowInfo().continueAsNewSuggested || isHistoryFull();
}
