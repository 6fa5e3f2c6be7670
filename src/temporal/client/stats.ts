import { Refusal } from '../../runtime/core/refusal.ts';
import { toIsoTimes } from '../../runtime/core/run-record.ts';
import { computeStats, type PastRun } from '../../runtime/observe/stats/compute.ts';
import type { Stats, StatsWindow } from '../../runtime/observe/stats/types.ts';
import { MissingSecretError } from '../../runtime/secrets/run-secrets.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { unlessMissing } from '../cluster/connection.ts';
import { scanFeedback } from '../cluster/feedback.ts';
import { type RunDescription, scanRuns } from './descriptions.ts';
import { TimelineReader } from './timeline-reader.ts';
import { matchesFilter } from './views.ts';

const BATCH_SIZE = 16;

/** Computes the statistics of the runs that the namespace still retains. */
export function clusterStats(cluster: Cluster, window: StatsWindow, signal?: AbortSignal): Promise<Stats> {
  const [since, until] = [window.since === null ? 0 : Date.parse(window.since), Date.parse(window.until)];
  const filter = { name: window.name ?? undefined, release: window.release ?? undefined };
  const scores = new Map<string, number>();

  async function pastRun(description: RunDescription): Promise<PastRun> {
    const { head, posted } = description;
    const timeline = await unlessMissing(new TimelineReader(cluster).readNew(description)).catch((error) => {
      // A run that cannot be replayed without a secret, or whose conversation has been deleted, is counted like a pruned run.
      if (error instanceof MissingSecretError || error instanceof Refusal) return null;
      throw error;
    });
    return {
      ...head,
      status: posted.status,
      score: scores.get(head.id) ?? null,
      ...toIsoTimes({ ...head, ended_at: posted.ended_at, pruned_at: null }),
      timeline: timeline ?? null,
    };
  }

  async function* runs(): AsyncIterable<PastRun> {
    for await (const { head, score } of scanFeedback(cluster.connection, since)) scores.set(head.id, score);
    const batch: RunDescription[] = [];
    for await (const description of scanRuns(cluster.connection, [])) {
      signal?.throwIfAborted();
      const { started_at: startedAt } = description.head;
      if (description.closedAt !== null && description.closedAt < since) break;
      if (startedAt >= since && startedAt < until && matchesFilter(description, filter)) batch.push(description);
      if (batch.length === BATCH_SIZE) yield* await Promise.all(batch.splice(0).map(pastRun));
    }
    yield* await Promise.all(batch.map(pastRun));
  }

  return computeStats({ runs, planOf: cluster.releases.planOf }, window, signal);
}
