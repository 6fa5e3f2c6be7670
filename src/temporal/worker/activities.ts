// The activities other than tool and model calls, and the heartbeat that every long activity sends.
import { withMasking } from '../../runtime/observe/masking.ts';
import { type ActiveCron, activeCronsOf } from '../../server/triggers/active.ts';
import { fireCron } from '../../server/triggers/fire.ts';
import { TemporalRuntime } from '../client/runtime.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { type ClusterDeployment, requireActive } from '../cluster/deployments.ts';
import { journalBlobNames, storeJournalPart } from '../cluster/journal-blobs.ts';
import { type Activities, RUN_PREFIX } from '../protocol.ts';
import { scheduleIdOf } from '../schedules/schedules.ts';
import { loadSdk } from '../sdk.ts';
import type { WorkerInterpreter } from './interpreter.ts';

/** An activity learns that it is no longer wanted only from the reply to a heartbeat. */
const HEARTBEAT_INTERVAL = 1_000;
/** The least time between two heartbeats of an activity, and so between two drafts of a reply. */
export const HEARTBEAT_THROTTLE = 200;
/** Each heartbeat is a write in Temporal, so after the first tick only one tick in this many sends one. */
const TICKS_PER_HEARTBEAT = 4;

export function createActivities(
  cluster: Cluster,
  interpreter: WorkerInterpreter,
  log: (text: string) => void,
): Activities {
  const { connection, blobs, pages } = cluster;
  return {
    'tenon:advance': (request) => interpreter.advance(request),
    'tenon:shelve': (run, inputs) => storeJournalPart(blobs, run, inputs),
    'tenon:clear': (journal) =>
      withHeartbeat(async () => {
        for (const name of await journalBlobNames(blobs, journal)) await blobs.expire(name);
      }),
    async 'tenon:send'(signals) {
      // `desk` is the stored name for a coordinator's address.
      for (const { desk: coordinator, message } of signals) await connection.signalCoordinator(coordinator, message);
    },
    'tenon:page': (generation, number, page) => pages.put(generation, number, page),
    'tenon:fire': fireCronActivity(cluster, log),
    async 'tenon:ended'(runs) {
      const found = await Promise.all(runs.map((run) => connection.describe(RUN_PREFIX + run)));
      return runs.filter((_, index) => found[index]?.status.name !== 'RUNNING');
    },
  };
}

/**
 * Creates the activity that fires a trigger's latest time, unless that time is before the one it was scheduled for. An
 * extra or a late execution therefore does no harm.
 */
export function fireCronActivity(cluster: Cluster, log: (text: string) => void): Activities['tenon:fire'] {
  const { deployments, releases, schedules } = cluster;
  const runtime = withMasking(new TemporalRuntime(cluster), releases.planOf);
  let cached: { active: ClusterDeployment; crons: ActiveCron[] } | undefined;

  return async (id, scheduledTime) => {
    const active = requireActive(await deployments.active());
    if (cached?.active !== active) cached = { active, crons: activeCronsOf(active) };
    const cron = cached.crons.find((each) => each.id === id);
    const found = cron && (await schedules.describe(scheduleIdOf(cron)));
    if (!found || found.state.paused) return true;

    // Temporal's clock may be ahead of this one.
    const now = Math.max(Date.now(), scheduledTime);
    await schedules.ensureNextFiring(cron, found, now);
    // This workflow may be left over from before the trigger was removed and added again.
    const due = cron.schedule.after(Math.max(scheduledTime - 1, found.info.createdAt.getTime()));
    return due > now || fireCron({ runtime, log }, cron, due, cron.schedule.latest(now));
  };
}

/** Sends heartbeats for as long as the work takes. Clients and later attempts of the activity can read their `details`. */
export function withHeartbeat<T>(work: () => Promise<T>, details?: () => unknown): Promise<T> {
  const context = loadSdk('activity').Context.current();
  let ticks = 0;
  const timer = setInterval(
    () => ticks++ % TICKS_PER_HEARTBEAT === 0 && context.heartbeat(details?.()),
    HEARTBEAT_INTERVAL,
  );
  return work().finally(() => clearInterval(timer));
}
