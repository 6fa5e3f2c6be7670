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

/** Takes the run up, unless it has a living owner or is left to a server. Says whether it did. */
export async function claimRun(driver: Driver, seq: number): Promise<boolean> {
  const isClaimed = await driver.transact((turn) => {
    turn.claim(seq);
    return turn.claimed.has(seq);
  });
  await driver.loader.finished(seq);
  const fault = isClaimed && driver.faults.get(seq);
  if (fault) throw fault;
  return isClaimed;
}

/** Resolves when the run has ended or waits, wherever it is being worked on, or when patience runs out. */
export async function followRun(store: Store, driver: Driver, seq: number, patience: FollowTimeouts): Promise<void> {
  const { timeout = Number.POSITIVE_INFINITY, elsewhere = timeout } = patience;
  const began = performance.now();
  for (let waited = 0; waited < timeout && !driver.halted; waited = performance.now() - began) {
    const live = driver.live.get(seq);
    if (live && live.phase !== 'idle') {
      await untilEndedOrWaiting(live, timeout - waited);
      if (live.execution.ending) return;
      continue;
    }
    const row = store.runs.get(seq);
    if (hasEnded(row.status)) return;
    const hasWork = isRunnable(store, row);
    if (!hasWork && !store.locks.isAdvancing(seq)) return;
    if (hasWork && !store.lease.isAlive(row.owner) && (await claimRun(driver, seq))) continue;
    if (live || driver.loader.has(seq) || waited < elsewhere) await sleep(POLL_INTERVAL);
    else return;
  }
}

export function untilEndedOrWaiting(run: LiveRun, timeout = Number.POSITIVE_INFINITY): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = timeout < 2 ** 31 ? setTimeout(resolve, timeout) : undefined;
    run.followers.push((error) => {
      clearTimeout(timer);
      if (error) reject(error);
      else resolve();
    });
  });
}
