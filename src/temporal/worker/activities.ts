import { withMasking } from '../../runtime/observe/masking.ts';
import { type ActiveCron, activeCronsOf } from '../../server/triggers/active.ts';
import { fireCron } from '../../server/triggers/fire.ts';
import { TemporalRuntime } from '../client/runtime.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { type ClusterDeployment, requireActive } from '../cluster/deployments.ts';
import { journalBlobNames, storeJournalPart } from '../cluster/journal-blobs.ts';
import { type Activities, COORDINATOR_SIGNAL, RUN_PREFIX, TASK_QUEUE } from '../protocol.ts';
import { scheduleIdOf } from '../schedules/schedules.ts';
import { loadSdk } from '../sdk.ts';
import type { WorkerInterpreter } from './interpreter.ts';

export function createActivities(
  cluster: Cluster,
  interpreter: WorkerInterpreter,
  log: (text: string) => void,
): Activities {
  const { line, shelves } = cluster;
  return {
    'tenon:advance': (request) => interpreter.advance(request),
    'tenon:shelve': (run, inputs) => storeJournalPart(shelves, run, inputs),
    'tenon:clear': (journal) =>
      withHeartbeat(async () => {
        for (const name of await journalBlobNames(shelves, journal)) await shelves.clear(name);
      }),
    async 'tenon:send'(letters) {
      for (const { desk, message } of letters) {
        const options = {
          workflowId: desk.id,
          taskQueue: TASK_QUEUE,
          signal: COORDINATOR_SIGNAL,
          signalArgs: [message],
        };
        await line.client.workflow.signalWithStart(desk.type, options);
      }
    },
    'tenon:fire': fireCronActivity(cluster, log),
    async 'tenon:ended'(runs) {
      const found = await Promise.all(runs.map((run) => line.describe(RUN_PREFIX + run)));
      return runs.filter((_, place) => found[place]?.status.name !== 'RUNNING');
    },
  };
}

/** Fires a trigger's latest time, unless that came before the wake. So a wake too many, or a late one, does no harm. */
export function fireCronActivity(cluster: Cluster, log: (text: string) => void): Activities['tenon:fire'] {
  const { deployments, releases, schedules } = cluster;
  const runtime = withMasking(new TemporalRuntime(cluster), releases.planOf);
  let armed: { active: ClusterDeployment; crons: ActiveCron[] } | undefined;

  return async (id, wokenFor) => {
    const active = requireActive(await deployments.active());
    if (armed?.active !== active) armed = { active, crons: activeCronsOf(active) };
    const cron = armed.crons.find((each) => each.id === id);
    const found = cron && (await schedules.describe(scheduleIdOf(cron)));
    if (!found || found.state.paused) return true;

    // Temporal's clock may be ahead of this one.
    const now = Math.max(Date.now(), wokenFor);
    await schedules.coverNext(cron, found, now);
    // A wake may be left from before the trigger was removed and brought back.
    const due = cron.schedule.after(Math.max(wokenFor - 1, found.info.createdAt.getTime()));
    return due > now || fireCron({ runtime, log }, cron, due, cron.schedule.latest(now));
  };
}

/** An activity learns that it is no longer wanted only from the reply to a heartbeat. */
export const HEARTBEAT_INTERVAL = 1_000;
/** Each heartbeat is a write in Temporal, so after the first only one in so many is sent. */
const TICKS_PER_HEARTBEAT = 4;

/** Tells Temporal, for as long as an activity's work takes, that its worker is there. Later attempts get `details`. */
export function withHeartbeat<T>(work: () => Promise<T>, details?: unknown): Promise<T> {
  const context = loadSdk('activity').Context.current();
  let beats = 0;
  const pulse = setInterval(
    () => beats++ % TICKS_PER_HEARTBEAT === 0 && context.heartbeat(details),
    HEARTBEAT_INTERVAL,
  );
  return work().finally(() => clearInterval(pulse));
}
