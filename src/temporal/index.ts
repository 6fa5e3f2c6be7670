import type { RemoteBackend } from '../commands/release-source.ts';
import { withRunCounts } from '../runtime/core/releases/deployment.ts';
import type { HostOptions } from '../runtime/core/releases/release.ts';
import { withMasking } from '../runtime/observe/masking.ts';
import { activateOnCluster, deployToCluster, listClusterPinnedRuns } from './client/deploy.ts';
import { ClusterRollout } from './client/rollout.ts';
import { TemporalRuntime } from './client/runtime.ts';
import { clusterStats } from './client/stats.ts';
import { openCluster } from './cluster/cluster.ts';
import { requireActive } from './cluster/deployments.ts';

/** Opens a Temporal namespace, for the commands and the server to use in place of a state folder. */
export async function openTemporal(address: string, options: HostOptions): Promise<RemoteBackend> {
  const cluster = await openCluster(address, options);
  const { connection, deployments, releases } = cluster;
  const rollout = new ClusterRollout(cluster);
  return {
    runtime: withMasking(new TemporalRuntime(cluster), releases.planOf),
    hasWorker: () => connection.hasWorker(),
    refresh: async () => requireActive(await deployments.active(0)),
    active: () => requireActive(deployments.cached),
    planOf: async (release) => (await releases.load(release, 'plan')).plan,
    history: async (limit) => withRunCounts(await deployments.history(limit), await listClusterPinnedRuns(cluster)),
    rollout: () => rollout.report(),
    endRollout: (ending, actor) => rollout.endByHand(ending, actor),
    fetch: async (release) => void (await releases.load(release, 'whole')),
    pinned: () => listClusterPinnedRuns(cluster),
    stats: (window, signal) => clusterStats(cluster, window, signal),
    deploy: (install, activation, isDryRun) => deployToCluster(cluster, install, activation, isDryRun),
    async switchEnvironment(environment, actor) {
      const { release, commit, environment: current } = requireActive(await deployments.active(0));
      // Activating the same release again would end a rollout.
      if (environment === current) return;
      await activateOnCluster(cluster, { release, commit }, await releases.load(release, 'plan'), {
        actor,
        via: 'serve',
        environment,
      });
    },
  };
}
