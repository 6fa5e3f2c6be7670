import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../plan/user-error.ts';
import { collectPlans, collectReleases, heldReleases } from './release-cleanup.ts';
import type { PrunableRows } from './store/pruning.ts';
import type { Store } from './store/store.ts';

/** Bounds how long one transaction holds up other processes, and how much log it needs. */
const BATCH_BYTES = 512 * 1024;
/** A store of this size is written anew in a moment. */
const SMALL_STORE = 16 * 1024 * 1024;
const BATCH_PAGES = 2_000;
const LOG_TRIES = 200;
const LOG_PAUSE = 50;

export interface PruneResult {
  runs: number;
  events: number;
  /** Whether the store was written anew. Otherwise its pages were cleared in place. */
  rewritten: boolean;
}

/** Erases the payloads of the runs that had ended by then, the events that nothing had claimed, and old receipts. */
export async function pruneStore(store: Store, until: number, isDry: boolean): Promise<PruneResult> {
  const old = store.pruning.find(until);
  const rewritten = !isDry && (await erase(store, old));
  return { runs: old.runs.length, events: old.events.length, rewritten };
}

/** Says whether it wrote the store anew. */
async function erase(store: Store, old: PrunableRows): Promise<boolean> {
  const { pruning, space } = store;
  // First, as on a full disk this may make the room that the log needs.
  collectReleases(store);
  await inBatches(store, pruning.erase(old));
  await inBatches(store, space.shrink());
  collectPlans(store);
  // Also when nothing was erased now: an earlier prune may have left this undone.
  const rewritten = space.hasRoomToRewrite() && (space.usedBytes() <= SMALL_STORE || !isInUse(store));
  if (rewritten) space.rewrite();
  else await clearPages(store);
  await withEmptyLog(store);
  return rewritten;
}

/** Zeroes the copies that moved rows have left in the file. The search holds up nobody, and each batch only briefly. */
async function clearPages(store: Store): Promise<void> {
  const { space } = store;
  if (!space.pages.canBeTold) {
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

/** `work` yields the bytes that each of its parts has changed. */
async function inBatches(store: Store, work: Iterator<number>): Promise<void> {
  const doBatch = (): boolean => {
    for (let bytes = 0; bytes < BATCH_BYTES; ) {
      const part = work.next();
      if (part.done) return false;
      bytes += part.value;
    }
    return true;
  };
  // SQLite has no queue for writers: one that waits only tries again, so the store is left free for half of the time.
  for (let began = Date.now(); store.transaction(doBatch); began = Date.now()) await sleep(Date.now() - began);
}

function isInUse(store: Store): boolean {
  return store.transaction(() => !store.servers.mayTakeUp() || heldReleases(store.state).length > 0);
}

/** Empties the log. `then` is called at once, and says whether it was still empty. */
async function withEmptyLog({ space }: Store, then = (): boolean => true): Promise<void> {
  for (let tries = 0; tries < LOG_TRIES; tries++) {
    if (space.emptyLog() && then()) return;
    await sleep(LOG_PAUSE);
  }
  throw new UserError('A process is still reading the store, so erased data may remain in its files. Prune again.');
}
