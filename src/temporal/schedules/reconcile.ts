import { activeCronsOf } from '../../server/triggers/active.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { ClusterDeployment } from '../cluster/deployments.ts';
import { scheduleIdOf } from './schedules.ts';

/**
 * Makes the namespace's schedules match the active release. If another deploy happens meanwhile this starts over, so
 * the last caller to finish leaves them matching the latest release. `recent` lists releases whose schedules may be too
 * new for Temporal's index.
 */
export async function reconcileSchedules(
  { deployments, schedules }: Cluster,
  recent: Pick<ClusterDeployment, 'plan' | 'environment'>[] = [],
): Promise<void> {
  const unindexed = new Set(recent.flatMap(activeCronsOf).map(scheduleIdOf));
  let reconciledNumber: number | undefined;
  for (
    let active = await deployments.active(0);
    active && active.number !== reconciledNumber;
    active = await deployments.active(0)
  ) {
    const wanted = new Map(activeCronsOf(active).map((cron) => [scheduleIdOf(cron), cron]));
    const listed = await schedules.list();
    for (const id of new Set([...listed.keys(), ...unindexed])) {
      if (wanted.has(id)) continue;
      unindexed.add(id);
      await schedules.remove(id);
    }
    for (const [id, cron] of wanted) {
      let found = unindexed.has(id) ? undefined : listed.get(id);
      if (!found) {
        unindexed.add(id);
        await schedules.create(cron);
        found = await schedules.describe(id);
      }
      if (found) await schedules.ensureNextFiring(cron, found, Date.now());
    }
    reconciledNumber = active.number;
  }
}
