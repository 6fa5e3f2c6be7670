import { activeCronsOf } from '../../server/triggers/active.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { ClusterDeployment } from '../cluster/deployments.ts';
import { scheduleIdOf } from './schedules.ts';

/**
 * Makes the namespace's schedules those of the active release. Whoever was overtaken by a deploy starts over, so the
 * last to finish leaves them right. `recent` are releases whose schedules may be too new for Temporal's index.
 */
export async function reconcileSchedules(
  { deployments, schedules }: Cluster,
  recent: Pick<ClusterDeployment, 'plan' | 'environment'>[] = [],
): Promise<void> {
  const unsure = new Set(recent.flatMap(activeCronsOf).map(scheduleIdOf));
  let done: number | undefined;
  for (
    let active = await deployments.active(0);
    active && active.number !== done;
    active = await deployments.active(0)
  ) {
    const wanted = new Map(activeCronsOf(active).map((cron) => [scheduleIdOf(cron), cron]));
    const listed = await schedules.list();
    for (const id of new Set([...listed.keys(), ...unsure])) {
      if (wanted.has(id)) continue;
      unsure.add(id);
      await schedules.remove(id);
    }
    for (const [id, cron] of wanted) {
      let found = unsure.has(id) ? undefined : listed.get(id);
      if (!found) {
        unsure.add(id);
        await schedules.create(cron);
        found = await schedules.describe(id);
      }
      if (found) await schedules.coverNext(cron, found, Date.now());
    }
    done = active.number;
  }
}
