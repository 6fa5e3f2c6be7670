import { totalmem } from 'node:os';

const MIB = 2 ** 20;

/**
 * V8 ends the whole process when one large allocation passes a worker's heap limit, and does not count buffers at
 * all. So this limit is set high, and `WorkerHealth` stops the worker well before it is reached.
 */
export const HEAP_MIB = 4096;

/** For how many checks in a row a thread may be blocked by the code of a call that has ended, or by Tenon's own code. */
const MAX_BLOCKED_CHECKS = { handler: 2, worker: 40 };

/** How much memory a worker may hold. */
export function maxWorkerBytes(): number {
  return Math.min(HEAP_MIB * MIB, totalmem(), process.constrainedMemory() || totalmem()) / 2;
}

/** Judges from a worker's answers to pings whether it is blocked or uses too much memory. */
export class WorkerHealth {
  private readonly maxBytes = maxWorkerBytes();
  private reportedBytes = 0;
  private bytesAtPing: number | undefined;
  private blocker = { id: 0, checks: 0 };
  private position = { runningJobId: 0, lastStartedId: 0 };

  onPing(): void {
    this.bytesAtPing = bytesOfOtherThreads();
  }

  onPong(bytes: number): void {
    this.reportedBytes = bytes;
    this.bytesAtPing = undefined;
    this.blocker.checks = 0;
  }

  get isAwaitingPong(): boolean {
    return this.bytesAtPing !== undefined;
  }

  /** A blocked worker cannot report its memory, so the growth of the process since the last ping counts as its own. */
  get usesTooMuchMemory(): boolean {
    const gained = this.bytesAtPing === undefined ? 0 : bytesOfOtherThreads() - this.bytesAtPing;
    return this.reportedBytes + gained > this.maxBytes;
  }

  /** Whether the worker has moved to another request since the last check. Call this once for each check. */
  hasProgressed(runningJobId: number, lastStartedId: number): boolean {
    const before = this.position;
    this.position = { runningJobId, lastStartedId };
    return runningJobId !== before.runningJobId || lastStartedId !== before.lastStartedId;
  }

  /** Call this once for each check, with the running request. An open request may block the thread until its timeout. */
  isStuck(id: number, isOpen: boolean): boolean {
    const before = id === this.blocker.id ? this.blocker.checks : 0;
    this.blocker = { id, checks: this.isAwaitingPong && !isOpen ? before + 1 : 0 };
    return this.blocker.checks >= (id === 0 ? MAX_BLOCKED_CHECKS.worker : MAX_BLOCKED_CHECKS.handler);
  }
}

function bytesOfOtherThreads(): number {
  const { rss, heapTotal, external } = process.memoryUsage();
  return rss - heapTotal - external;
}
