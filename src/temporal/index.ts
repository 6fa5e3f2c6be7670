import type { RemoteBackend } from '../commands/release-source.ts';
import { withRunCounts } from '../runtime/core/releases/deployment.ts';
import type { ReleaseOptions } from '../runtime/core/releases/release.ts';
import { withMasking } from '../runtime/observe/masking.ts';
import { activateOnCluster, deployToCluster, listClusterPinnedRuns } from './client/deploy.ts';
import { TemporalRuntime } from './client/runtime.ts';
import { clusterStats } from './client/stats.ts';
import { openCluster } from './cluster/cluster.ts';
import { requireActive } from './cluster/deployments.ts';

/** A namespace of Temporal in the place of a state folder. */
export async function openTemporal(address: string, options: ReleaseOptions): Promise<RemoteBackend> {
  const cluster = await openCluster(address, options);
  const { line, deployments, releases } = cluster;
  return {
    runtime: withMasking(new TemporalRuntime(cluster), releases.planOf),
    hasWorker: () => line.hasWorker(),
    refresh: async () => requireActive(await deployments.active(0)),
    active: () => requireActive(deployments.known),
    planOf: async (release) => (await releases.load(release, 'plan')).plan,
    history: async (limit) => withRunCounts(await deployments.history(limit), await listClusterPinnedRuns(cluster)),
    pinned: () => listClusterPinnedRuns(cluster),
    stats: (window, signal) => clusterStats(cluster, window, signal),
    deploy: (keep, how, isDry) => deployToCluster(cluster, keep, how, isDry),
    async moveTo(environment, actor) {
      const { release, commit } = requireActive(await deployments.active(0));
      await activateOnCluster(cluster, { release, commit }, await releases.load(release, 'plan'), {
        actor,
        via: 'serve',
        environment,
      });
    },
  };
}
