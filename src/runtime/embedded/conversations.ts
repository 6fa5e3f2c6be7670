// The conversations of a state folder.
import type { ConversationEntry } from '../../engine/chat/conversation.ts';
import {
  type ConversationAddress,
  type ConversationFilter,
  type ConversationRecord,
  type ConversationStore,
  conversationOf,
  type RunListener,
  unfinishedConversationError,
} from '../core/conversations.ts';
import { hasEnded, type RequestTracker, type Run } from '../core/runtime.ts';
import type { Driver } from './driver/driver.ts';
import { claimRun, followRun, isRunnable } from './driver/follow.ts';
import type { RunRow } from './store/runs.ts';
import type { Store } from './store/store.ts';
import { readRun } from './views.ts';

/** How many runs one transaction erases, so that deleting a long conversation holds up nothing. */
const ERASE_BATCH = 50;

export class EmbeddedConversations implements ConversationStore {
  readonly #store: Store;
  readonly #driver: Driver;
  readonly #requests: RequestTracker;

  constructor(store: Store, driver: Driver, requests: RequestTracker) {
    this.#store = store;
    this.#driver = driver;
    this.#requests = requests;
  }

  list(owner: string, filter: ConversationFilter): Promise<ConversationRecord[]> {
    return this.#requests.track(async () => this.#store.conversations.list(owner, filter));
  }

  entries(address: ConversationAddress, from: number, to: number): Promise<ConversationEntry[]> {
    return this.#requests.track(async () => this.#store.conversations.entries(address, from, to));
  }

  unfinishedRuns(address: ConversationAddress): Promise<Run[]> {
    const store = this.#store;
    return this.#requests.track(async () =>
      store.snapshot(() => store.runs.ofConversation(address, 'unfinished').map((row) => readRun(store, row))),
    );
  }

  /** The runs go first, so that a deletion that is cut off leaves a conversation that can be deleted again. */
  delete(address: ConversationAddress): Promise<void> {
    const { runs, pruner, conversations } = this.#store;
    const eraseSome = (): boolean => {
      const rows = runs.ofConversation(address, 'all');
      if (rows.some(({ status }) => !hasEnded(status))) throw unfinishedConversationError();
      const some = rows.slice(0, ERASE_BATCH).map(({ seq }) => seq);
      for (const _ of pruner.eraseRuns(some));
      for (const seq of some) runs.detachFromConversation(seq);
      if (rows.length <= ERASE_BATCH) conversations.delete(address);
      return rows.length > ERASE_BATCH;
    };
    return this.#requests.track(async () => {
      while (await this.#driver.transact(eraseSome));
      this.#store.sync();
    });
  }

  watch(run: string, listener: RunListener, signal: AbortSignal): Promise<Run> {
    return this.#requests.track(async () => {
      const [store, driver] = [this.#store, this.#driver];
      const { seq } = store.runs.find(run);
      const unwatch = driver.watchers.add(seq, driver.live.get(seq), listener);
      signal.addEventListener('abort', unwatch);
      try {
        do await followRun(store, driver, seq, {});
        while (await this.#claimEarlierRun(store.runs.get(seq)));
        const found = store.snapshot(() => readRun(store, store.runs.get(seq)));
        driver.watchers.sendNewEntries(seq);
        return found;
      } finally {
        unwatch();
      }
    });
  }

  /** A message may wait for its turn behind one whose process has died. Returns whether there was one to take over. */
  async #claimEarlierRun(row: RunRow): Promise<boolean> {
    const address = row.status === 'waiting' && !this.#driver.isHalted && conversationOf(row);
    for (const earlier of address ? this.#store.runs.ofConversation(address, 'unfinished') : []) {
      const isAbandoned = isRunnable(this.#store, earlier) && !this.#store.lease.isAlive(earlier.owner);
      // If that run cannot go on, this one still only waits.
      if (isAbandoned && (await claimRun(this.#driver, earlier.seq).catch(() => false))) return true;
    }
    return false;
  }
}
