// Waits for a run on Temporal to end or to start waiting, and streams its timeline.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasEnded, type Run, type TimelineEntry, waitId } from '../../runtime/core/runtime.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { PublishedStatus } from '../protocol.ts';
import { findRun, type RunDescription, waitForResult } from './descriptions.ts';
import { TimelineReader } from './timeline-reader.ts';
import { describeLocks, toRunView } from './views.ts';

/**
 * Temporal reports a run's end at once. A wait is found only by polling, at an interval that grows between these
 * bounds.
 */
const POLL_INTERVAL = { soonest: 200, latest: 2_000 };
const WATCH_INTERVAL = 500;

/**
 * Resolves when the run has ended or waits, or when the signal aborts. Pass `known` for a run that was just seen
 * running, to save a request.
 */
export async function followClusterRun(
  cluster: Cluster,
  id: string,
  signal: AbortSignal,
  known?: RunDescription,
): Promise<Run> {
  const { client } = cluster.connection;
  const done = new AbortController();
  setMaxListeners(0, done.signal);
  const startedAt = Date.now();
  let ended: Promise<PublishedStatus | 'unknown'> | undefined;
  try {
    for (let shouldDescribe = !known; ; shouldDescribe = true) {
      const description = shouldDescribe && (await findRun(cluster.connection, id));
      if (description) [id, known] = [description.head.id, description];
      const run =
        description &&
        (description.posted.status !== 'running' || signal.aborted) &&
        (await toRunView(cluster, description));
      if (run && (hasEnded(run.status) || signal.aborted || !(await isBehindActiveRun(cluster, run, new Set()))))
        return run;

      ended ??= client
        .withAbortSignal(done.signal, () => waitForResult(cluster.connection, id))
        .then(
          ({ posted }) => posted,
          () => 'unknown',
        );
      const posted = await raceWithTimeout(
        ended,
        Math.min(POLL_INTERVAL.latest, Math.max(POLL_INTERVAL.soonest, Date.now() - startedAt)),
        signal,
      );
      // A terminated run has no result, so only polling finds its end.
      if (posted === 'unknown') ended = new Promise(() => {});
      else if (posted) return toRunView(cluster, { ...(known as RunDescription), posted, closedAt: posted.ended_at });
    }
  } finally {
    done.abort();
  }
}

/** Resolves with the promise's value, or with undefined if the pause ends or the signal aborts first. */
function raceWithTimeout<T>(promise: Promise<T>, pause: number, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve) => {
    const end = (value?: T): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', onTimeout);
      resolve(value);
    };
    const onTimeout = (): void => end();
    const timer = setTimeout(onTimeout, signal.aborted ? 0 : pause);
    signal.addEventListener('abort', onTimeout);
    void promise.then(end);
  });
}

/**
 * Whether the run waits for a lock whose holder is running, directly or through other locks, so that it will get its
 * turn without outside help.
 */
async function isBehindActiveRun(cluster: Cluster, run: Run, visited: Set<string>): Promise<boolean> {
  visited.add(run.id);
  const queued = run.waiting.filter(({ lock }) => lock !== undefined);
  if (queued.length === 0) return false;
  const { holders, hasPendingSignals } = await describeLocks(cluster);
  if (hasPendingSignals) return true;
  for (const { id, lock } of queued) {
    const holder = holders?.get(lock as string);
    // The lock has been granted, and the run has not been told yet.
    if (!holder || waitId(holder.run, holder.ordinal) === id) return true;
    if (visited.has(holder.run)) continue;
    const other = await findRun(cluster.connection, holder.run);
    if (
      other.posted.status !== 'waiting' ||
      (await isBehindActiveRun(cluster, await toRunView(cluster, other), visited))
    )
      return true;
  }
  return false;
}

export async function* watchTimeline(cluster: Cluster, run: string, signal: AbortSignal): AsyncIterable<TimelineEntry> {
  const reader = new TimelineReader(cluster);
  for (let id = run, version = ''; !signal.aborted; await sleep(WATCH_INTERVAL, null, { signal }).catch(() => {})) {
    const description = await findRun(cluster.connection, id);
    for (const entry of description.version === version ? [] : await reader.readNew(description)) {
      if (signal.aborted) return;
      yield entry;
    }
    if (description.closedAt !== null) return;
    [id, version] = [description.head.id, description.version];
  }
}
