// Waits for a run on Temporal to end or to start waiting, and streams its timeline.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { turnLockOf } from '../../engine/chat/conversation.ts';
import type { RunListener } from '../../runtime/core/conversations.ts';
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
const TURN_LOCK_PREFIX = turnLockOf('');

/**
 * Resolves when the run has ended or waits, or when the signal aborts. Pass `known` for a run that was just seen
 * running, to save a request. `onPoll` gets each description, and keeps the polling at its fastest.
 */
export async function followClusterRun(
  cluster: Cluster,
  id: string,
  signal: AbortSignal,
  { known, onPoll }: { known?: RunDescription; onPoll?(description: RunDescription): Promise<void> } = {},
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
      if (description) await onPoll?.(description);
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
        Math.min(POLL_INTERVAL.latest, Math.max(POLL_INTERVAL.soonest, onPoll ? 0 : Date.now() - startedAt)),
        signal,
      );
      // A terminated run has no result, so only polling finds its end.
      if (posted === 'unknown') ended = new Promise(() => {});
      else if (posted) {
        const last = { ...(known as RunDescription), posted, closedAt: posted.ended_at, version: '', drafts: [] };
        await onPoll?.(last);
        return toRunView(cluster, last);
      }
    }
  } finally {
    done.abort();
  }
}

/** Follows a run, and tells the listener of its timeline and of the drafts in its models' heartbeats. */
export function watchReply(cluster: Cluster, id: string, listener: RunListener, signal: AbortSignal): Promise<Run> {
  const reader = new TimelineReader(cluster);
  let version: string | undefined;
  return followClusterRun(cluster, id, signal, {
    async onPoll(description) {
      if (signal.aborted) return;
      if (description.version !== version)
        for (const entry of await reader.readNew(description)) listener.onEntry(entry);
      version = description.version;
      for (const { ordinal, text } of description.drafts ?? []) {
        // The timeline was read after the draft, so that turn may be over.
        const turn = reader.replay?.instance.workRequests.get(ordinal);
        if (turn) listener.onDraft(turn.request.site.path, 0, text);
      }
    },
  });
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
  // A run gives up its turn in a conversation before it waits.
  if (run.conversation && queued.some(({ lock }) => lock?.startsWith(TURN_LOCK_PREFIX))) return true;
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
