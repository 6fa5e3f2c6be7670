// The `prune` command's work: erases the data of old runs, and makes sure that no copy of it stays in the store's
// files. "The log" here is SQLite's write-ahead log.
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../plan/user-error.ts';
import type { ConversationAddress } from '../core/conversations.ts';
import { collectPlans, collectReleases, heldReleases } from './release-cleanup.ts';
import type { Store } from './store/store.ts';

/** Bounds how long one transaction holds up other processes, and how much log it needs. */
const BATCH_BYTES = 512 * 1024;
/** A store of up to this size can be rewritten in a moment. */
const SMALL_STORE = 16 * 1024 * 1024;
const BATCH_PAGES = 2_000;
const LOG_TRIES = 200;
const LOG_PAUSE = 50;

export interface PruneResult {
  runs: number;
  conversations: number;
  events: number;
  /** Whether the store's file was rewritten. Otherwise its pages were cleared in place. */
  rewritten: boolean;
}

/**
 * Erases the payloads of the runs that had ended by `until`, the conversations that have no other runs, the events that
 * no run had received, and old receipts.
 */
export async function pruneStore(store: Store, until: number, isDryRun: boolean): Promise<PruneResult> {
  const old = store.pruner.find(until);
  const conversations = store.pruner.findConversations(until).filter((address) => runsIfOld(store, address, until));
  function* steps(): Generator<number> {
    yield* store.pruner.erase(old);
    for (const address of conversations) {
      // A message may have come since the conversation was found.
      const runs = runsIfOld(store, address, until);
      if (!runs) continue;
      yield store.pruner.disownConversation(address, runs);
      yield* store.pruner.eraseRuns(runs);
    }
    yield* store.pruner.eraseDisownedConversations();
  }
  const rewritten = !isDryRun && (await erase(store, steps()));
  return { runs: old.runs.length, conversations: conversations.length, events: old.events.length, rewritten };
}

/** Returns the runs of a conversation, if all of them had ended by `until`. */
function runsIfOld(store: Store, address: ConversationAddress, until: number): number[] | undefined {
  const runs = store.runs.ofConversation(address, 'all');
  return runs.every(({ ended_at }) => ended_at !== null && ended_at <= until) ? runs.map(({ seq }) => seq) : undefined;
}

/** Returns true if the store's file was rewritten. */
async function erase(store: Store, steps: Iterator<number>): Promise<boolean> {
  const { space } = store;
  // This comes first because on a full disk it may free the space that the log needs.
  collectReleases(store);
  await inBatches(store, steps);
  await inBatches(store, space.shrink());
  collectPlans(store);
  // This is done even if nothing was erased now, since an earlier prune may have been interrupted before this point.
  const rewritten = space.hasRoomToRewrite() && (space.usedBytes() <= SMALL_STORE || !isInUse(store));
  if (rewritten) space.rewrite();
  else await clearPages(store);
  await withEmptyLog(store);
  return rewritten;
}

/**
 * Zeroes the stale copies that moved rows have left in the file. The search blocks no other process, and each batch
 * only briefly.
 */
async function clearPages(store: Store): Promise<void> {
  const { space } = store;
  if (!space.pages.canIdentifyPages) {
    throw new UserError(
      'The store is too large to clear in place, so erased data may remain in its file. Prune again with the server stopped and room on the disk.',
    );
  }
  await withEmptyLog(store);
  const found = [...space.pages.withResidue()];
  while (found.length > 0) {
    const batch = found.splice(0, BATCH_PAGES);
    const began = Date.now();
    await withEmptyLog(store, () => store.transaction(() => space.clearResidue(batch)));
    // Otherwise the sync at a server's next checkpoint would have to write these pages.
    space.pages.sync();
    await sleep(Date.now() - began);
  }
}

/** Runs the steps in several short transactions. Each step yields the number of bytes that it has changed. */
async function inBatches(store: Store, steps: Iterator<number>): Promise<void> {
  const doBatch = (): boolean => {
    for (let bytes = 0; bytes < BATCH_BYTES; ) {
      const part = steps.next();
      if (part.done) return false;
      bytes += part.value;
    }
    return true;
  };
  // SQLite does not queue writers, and a blocked writer only retries. So the store is left unlocked half of the time.
  for (let began = Date.now(); store.transaction(doBatch); began = Date.now()) await sleep(Date.now() - began);
}

function isInUse(store: Store): boolean {
  return store.transaction(() => !store.servers.mayClaimRuns() || heldReleases(store.state).length > 0);
}

/**
 * Empties the log and then calls `then`, which returns false if the log was no longer empty. In that case this tries
 * again.
 */
async function withEmptyLog({ space }: Store, then = (): boolean => true): Promise<void> {
  for (let tries = 0; tries < LOG_TRIES; tries++) {
    if (space.emptyLog() && then()) return;
    await sleep(LOG_PAUSE);
  }
  throw new UserError('A process is still reading the store, so erased data may remain in its files. Prune again.');
}
