import { withMasking } from '../../runtime/observe/mask-runtime.ts';
import { type ActiveCron, activeCronsOf } from '../../server/triggers/active.ts';
import { fireCron } from '../../server/triggers/fire.ts';
import { TemporalRuntime } from '../client/runtime.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { type ClusterDeployment, requireActive } from '../cluster/deployments.ts';
import type { Activities } from '../protocol.ts';
import { scheduleIdOf } from './schedules.ts';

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
