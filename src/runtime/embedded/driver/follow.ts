// Waits for a run to end or to start waiting, and claims it on the way if no other process works on it.
import { setTimeout as sleep } from 'node:timers/promises';
import type {} from '../../core/run-instance.ts';
import { type FollowTimeouts, hasEnded } from '../../core/runtime.ts';
import type { RunRow } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { type Driver, POLL_INTERVAL } from './driver.ts';
import type { LiveRun } from './live-run.ts';

export function isRunnable(store: Store, { status, seq }: RunRow): boolean {
  return status === 'running' || (status === 'waiting' && store.waits.isDue(seq));
}

/**
 * Claims and replays the run, unless it has a live owner or a server is responsible for it. Returns whether it was
 * claimed.
 */
export async function claimRun(driver: Driver, seq: number): Promise<boolean> {
  const isClaimed = await driver.transact((batch) => {
    batch.claim(seq);
    return batch.claimed.has(seq);
  });
  await driver.loader.untilLoaded(seq);
  const error = isClaimed && driver.errors.get(seq);
  if (error) throw error;
  return isClaimed;
}

/** Resolves when the run has ended or waits, whichever process works on it, or when a timeout is reached. */
export async function followRun(store: Store, driver: Driver, seq: number, timeouts: FollowTimeouts): Promise<void> {
  const { timeout = Number.POSITIVE_INFINITY, otherOwner = timeout } = timeouts;
  const began = performance.now();
  for (let waited = 0; waited < timeout && !driver.isHalted; waited = performance.now() - began) {
    const live = driver.live.get(seq);
    if (live && live.phase !== 'idle') {
      await untilEndedOrWaiting(live, timeout - waited);
      if (live.execution.ending) return;
      continue;
    }
    const row = store.runs.get(seq);
    // Another process may have committed something.
    driver.watchers.sendNewEntries(seq);
    if (hasEnded(row.status)) return;
    const hasWork = isRunnable(store, row);
    if (!hasWork && !store.locks.isBehindActiveRun(seq)) return;
    if (hasWork && !store.lease.isAlive(row.owner) && (await claimRun(driver, seq))) continue;
    if (live || driver.loader.has(seq) || waited < otherOwner) await sleep(POLL_INTERVAL);
    else return;
  }
}

export function untilEndedOrWaiting(run: LiveRun, timeout = Number.POSITIVE_INFINITY): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = timeout < 2 ** 31 ? setTimeout(resolve, timeout) : undefined;
    run.waiters.push((error) => {
      clearTimeout(timer);
      if (error) reject(error);
      else resolve();
    });
  });
}
