import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasEnded, type Run, waitId } from '../../runtime/core/runtime.ts';
import type { TimelineEntry } from '../../runtime/core/timeline.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { PublishedStatus } from '../protocol.ts';
import { findRun, type RunDescription, waitForResult } from './descriptions.ts';
import { TimelineReader } from './timeline-reader.ts';
import { describeLocks, toRunView } from './views.ts';

/** Temporal tells of an end at once. That a run waits is found by looking, ever less often. */
const POLL_INTERVAL = { soonest: 200, latest: 2_000 };
const WATCH_INTERVAL = 500;

/** Resolves when the run has ended or waits, or else at the signal. `known` saves a look that would find it running. */
export async function followClusterRun(
  cluster: Cluster,
  id: string,
  signal: AbortSignal,
  known?: RunDescription,
): Promise<Run> {
  const { client } = cluster.line;
  const done = new AbortController();
  setMaxListeners(0, done.signal);
  const began = Date.now();
  let ended: Promise<PublishedStatus | 'unknown'> | undefined;
  try {
    for (let looks = !known; ; looks = true) {
      const seen = looks && (await findRun(cluster.line, id));
      if (seen) [id, known] = [seen.head.id, seen];
      const run = seen && (seen.posted.status !== 'running' || signal.aborted) && (await toRunView(cluster, seen));
      if (run && (hasEnded(run.status) || signal.aborted || !(await isBehindActiveRun(cluster, run, new Set()))))
        return run;

      ended ??= client
        .withAbortSignal(done.signal, () => waitForResult(cluster.line, id))
        .then(
          ({ posted }) => posted,
          () => 'unknown',
        );
      const posted = await raceWithTimeout(
        ended,
        Math.min(POLL_INTERVAL.latest, Math.max(POLL_INTERVAL.soonest, Date.now() - began)),
        signal,
      );
      // A run that was terminated has no result, and is found by looking too.
      if (posted === 'unknown') ended = new Promise(() => {});
      else if (posted) return toRunView(cluster, { ...(known as RunDescription), posted, closedAt: posted.ended_at });
    }
  } finally {
    done.abort();
  }
}

/** Undefined if the end of the pause or the signal comes first. */
function raceWithTimeout<T>(promise: Promise<T>, pause: number, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve) => {
    const end = (value?: T): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
      resolve(value);
    };
    const giveUp = (): void => end();
    const timer = setTimeout(giveUp, signal.aborted ? 0 : pause);
    signal.addEventListener('abort', giveUp);
    void promise.then(end);
  });
}

/** Whether the run is in a queue behind work that is going on, so that its turn will come without anyone's help. */
async function isBehindActiveRun(cluster: Cluster, run: Run, seen: Set<string>): Promise<boolean> {
  seen.add(run.id);
  const queued = run.waiting.filter(({ lock }) => lock !== undefined);
  if (queued.length === 0) return false;
  const { holders, hasMail } = await describeLocks(cluster);
  if (hasMail) return true;
  for (const { id, lock } of queued) {
    const holder = holders?.get(lock as string);
    // The grant is on its way.
    if (!holder || waitId(holder.run, holder.ordinal) === id) return true;
    if (seen.has(holder.run)) continue;
    const other = await findRun(cluster.line, holder.run);
    if (other.posted.status !== 'waiting' || (await isBehindActiveRun(cluster, await toRunView(cluster, other), seen)))
      return true;
  }
  return false;
}

export async function* watchTimeline(cluster: Cluster, run: string, signal: AbortSignal): AsyncIterable<TimelineEntry> {
  const replay = new TimelineReader(cluster);
  for (let id = run, version = ''; !signal.aborted; await sleep(WATCH_INTERVAL, null, { signal }).catch(() => {})) {
    const seen = await findRun(cluster.line, id);
    for (const entry of seen.version === version ? [] : await replay.catchUp(seen)) {
      if (signal.aborted) return;
      yield entry;
    }
    if (seen.closedAt !== null) return;
    [id, version] = [seen.head.id, seen.version];
  }
}
