import type { ConversationEntry } from '../../../engine/chat/conversation.ts';
import type { HostRequest } from '../../../engine/host.ts';
import type { Outcome } from '../../../engine/outcome.ts';
import type { Json } from '../../../expr/value.ts';
import type { LoadedRelease } from '../../core/releases/release.ts';
import { keepsRunActive, type OpenRequest, RunInstance } from '../../core/run-instance.ts';
import type { RunHeader } from '../../core/run-record.ts';
import type { ConversationTable } from '../store/conversations.ts';
import type { Store } from '../store/store.ts';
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
  /** For a request to a model that speaks: its text so far, for those who begin to watch midway. */
  draft?: string;
}

/**
 * An answer that the interpreter has yet to get. `to` is the request that it answers, and is undefined for the start or
 * a cancellation. Inputs are given in the order of `due`.
 */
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
  replayedEntries = 0;
  /** A `queued` run waits only for locks whose holders are running. An `idle` run waits, and will soon be unloaded. */
  phase: 'working' | 'queued' | 'idle' = 'working';
  /** Callbacks for when the run ends, starts to wait or is unloaded. */
  waiters: ((error?: Error) => void)[] = [];

  readonly #conversations: ConversationTable;

  constructor({ conversations }: Store, seq: number, header: RunHeader, release: LoadedRelease, input: Json) {
    super(header, release, input);
    this.seq = seq;
    this.#conversations = conversations;
  }

  history(length: number): Iterable<ConversationEntry> {
    return this.conversation ? this.#conversations.newestFirst(this.conversation, length) : [];
  }

  /** Whether something will happen in the run soon, and without outside help. */
  hasWork(now: number): boolean {
    if (this.inputs.length > 0) return true;
    for (const openRequest of this.workRequests.values()) {
      if (openRequest.isBacklogged && this.waiters.length === 0) continue;
      if (keepsRunActive(openRequest, now)) return true;
    }
    return false;
  }

  notifyWaiters(error?: Error): void {
    for (const waiter of this.waiters.splice(0)) waiter(error);
  }

  protected createOpenRequest(ordinal: number, request: HostRequest, due: number | undefined): LiveRequest {
    return { run: this.seq, ordinal, request, isStored: false, due, stop: undefined, dequeue: undefined, deaths: 0 };
  }

  protected abortRequest(openRequest: LiveRequest): boolean {
    const isUnstarted = openRequest.deaths === 0 && openRequest.dequeue?.() === true;
    openRequest.stop?.();
    return isUnstarted;
  }
}
