import type { HostRequest } from '../../../engine/host.ts';
import type { Outcome } from '../../../engine/outcome.ts';
import type { Json } from '../../../expr/value.ts';
import type { LoadedRelease } from '../../core/releases/release.ts';
import { keepsRunActive, type OpenRequest, RunInstance } from '../../core/run-instance.ts';
import type { RunHead } from '../../core/run-record.ts';
import type { RequestId } from '../store/waits.ts';

/** An open request, with what the embedded host tracks about it. */
export interface LiveRequest<R extends HostRequest = HostRequest> extends OpenRequest<R>, RequestId {
  /** Whether the request has a row in the `waits` table. */
  isStored: boolean;
  /** Aborts the call or clears the timer. */
  stop: (() => void) | undefined;
  /** Keeps an unanswered call from starting. Returns false if the call has started already. */
  dequeue: (() => boolean) | undefined;
  /** How often the process has died while this call was in flight. */
  deaths: number;
  /** Set on a request for a rate limit when so many runs are ahead that this run need not stay in memory. */
  isBacklogged?: boolean;
}

/** An answer that the interpreter has yet to get. Without `to`, it is a cancellation. */
export interface PendingInput {
  to: LiveRequest | undefined;
  outcome: Outcome;
  due: number;
}

/** A run that this process owns and has in memory. The driver stores what the run asks for, and then acts on it. */
export class LiveRun extends RunInstance<LiveRequest, LoadedRelease> {
  /** The run's row number in the store. */
  readonly seq: number;
  inputs: PendingInput[] = [];
  /** The requests to act on once the transaction is committed. */
  unsent: LiveRequest[] = [];
  /** True if the run's last owner died, and the run has made no progress since. */
  isCrashSuspect = false;
  /** How many journal entries existed when this process claimed the run. */
  replayed = 0;
  /** A `queued` run waits only for locks whose holders are running. An `idle` run waits, and will soon be unloaded. */
  phase: 'working' | 'queued' | 'idle' = 'working';
  /** Callbacks for when the run ends, starts to wait or is unloaded. */
  followers: ((error?: Error) => void)[] = [];

  constructor(seq: number, head: RunHead, release: LoadedRelease, input: Json) {
    super(head, release, input);
    this.seq = seq;
  }

  /** Whether something will happen in the run soon, and without outside help. */
  hasWork(now: number): boolean {
    if (this.inputs.length > 0) return true;
    for (const opened of this.work.values()) {
      if (opened.isBacklogged && this.followers.length === 0) continue;
      if (keepsRunActive(opened, now)) return true;
    }
    return false;
  }

  notifyFollowers(error?: Error): void {
    for (const follower of this.followers.splice(0)) follower(error);
  }

  protected createOpenRequest(ordinal: number, request: HostRequest, due: number | undefined): LiveRequest {
    return { run: this.seq, ordinal, request, isStored: false, due, stop: undefined, dequeue: undefined, deaths: 0 };
  }

  protected abortRequest(opened: LiveRequest): boolean {
    const isUnstarted = opened.deaths === 0 && opened.dequeue?.() === true;
    opened.stop?.();
    return isUnstarted;
  }
}
