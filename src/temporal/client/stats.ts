import { MissingSecretError } from '../../runtime/secrets/run-secrets.ts';
import type { Stats, StatsWindow } from '../../runtime/stats/figures.ts';
import { type PastRun, statsOf } from '../../runtime/stats/fold.ts';
import { timesOf } from '../../runtime/views.ts';
import type { Cluster } from '../cluster/index.ts';
import { Replay } from './replay.ts';
import { type Sighting, scan } from './sightings.ts';
import { matches } from './views.ts';

const AT_ONCE = 16;

/** The statistics of the runs that the namespace still has. */
export function clusterStats(cluster: Cluster, window: StatsWindow, signal?: AbortSignal): Promise<Stats> {
  const [since, until] = [window.since === null ? 0 : Date.parse(window.since), Date.parse(window.until)];
  const filter = { name: window.name ?? undefined, release: window.release ?? undefined };

  async function pastRun(seen: Sighting): Promise<PastRun> {
    const { head, posted } = seen;
    const timeline = await new Replay(cluster).catchUp(seen).catch((error) => {
      // It then counts as a pruned run does.
      if (error instanceof MissingSecretError) return null;
      throw error;
    });
    return {
      ...head,
      status: posted.status,
      ...timesOf({ ...head, ended_at: posted.ended_at, pruned_at: null }),
      timeline,
    };
  }

  async function* runs(): AsyncIterable<PastRun> {
    const batch: Sighting[] = [];
    for await (const seen of scan(cluster.line, [])) {
      signal?.throwIfAborted();
      const { started_at: startedAt } = seen.head;
      if (seen.closedAt !== null && seen.closedAt < since) break;
      if (startedAt >= since && startedAt < until && matches(seen, filter)) batch.push(seen);
      if (batch.length === AT_ONCE) yield* await Promise.all(batch.splice(0).map(pastRun));
    }
    yield* await Promise.all(batch.map(pastRun));
  }

  return statsOf({ runs, planOf: cluster.releases.planOf }, window, signal);
}
