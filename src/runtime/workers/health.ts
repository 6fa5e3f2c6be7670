import { totalmem } from 'node:os';

const MIB = 2 ** 20;

/**
 * V8 ends the whole process when one large allocation passes a worker's heap limit, and does not count buffers at
 * all. So its limit is set high, and we end the worker ourselves well before that.
 */
export const HEAP_MIB = 4096;

/** For how many checks in a row a thread may be blocked: by code that no open call owns, and by the worker's own. */
const PATIENCE = { handler: 2, worker: 40 };

/** How much memory a worker may hold. */
export function maxWorkerBytes(): number {
  return Math.min(HEAP_MIB * MIB, totalmem(), process.constrainedMemory() || totalmem()) / 2;
}

/** What a worker's answers to pings, and its silences, say about its health. */
export class WorkerHealth {
  private readonly mostBytes = maxWorkerBytes();
  private reportedBytes = 0;
  private bytesWhenAsked: number | undefined;
  private blocker = { id: 0, checks: 0 };
  private position = { running: 0, lastBegun: 0 };

  asked(): void {
    this.bytesWhenAsked = bytesOfOtherThreads();
  }

  answered(bytes: number): void {
    this.reportedBytes = bytes;
    this.bytesWhenAsked = undefined;
    this.blocker.checks = 0;
  }

  get isSilent(): boolean {
    return this.bytesWhenAsked !== undefined;
  }

  /** Judged by what it last reported, and by what the process has gained while it was silent. */
  get holdsTooMuch(): boolean {
    const gained = this.bytesWhenAsked === undefined ? 0 : bytesOfOtherThreads() - this.bytesWhenAsked;
    return this.reportedBytes + gained > this.mostBytes;
  }

  /** Called once a check: whether the worker has turned to another request since the last. */
  hasMoved(running: number, lastBegun: number): boolean {
    const before = this.position;
    this.position = { running, lastBegun };
    return running !== before.running || lastBegun !== before.lastBegun;
  }

  /** Called once a check, with the request that is running. One still open may compute until its time is up. */
  isStuck(id: number, isOpen: boolean): boolean {
    const before = id === this.blocker.id ? this.blocker.checks : 0;
    this.blocker = { id, checks: this.isSilent && !isOpen ? before + 1 : 0 };
    return this.blocker.checks >= (id === 0 ? PATIENCE.worker : PATIENCE.handler);
  }
}

function bytesOfOtherThreads(): number {
  const { rss, heapTotal, external } = process.memoryUsage();
  return rss - heapTotal - external;
}
