import type { RemoteBackend } from '../commands/release-source.ts';
import { withMasking } from '../runtime/masking/runtime.ts';
import { historyEntries } from '../runtime/releases/history.ts';
import { activate, deploy, pinnedRuns } from './client/deploy.ts';
import { TemporalRuntime } from './client/runtime.ts';
import { clusterStats } from './client/stats.ts';
import { required } from './cluster/deployments.ts';
import { type ClusterOptions, openCluster } from './cluster/index.ts';

/** A namespace of Temporal in the place of a state folder. */
export async function openTemporal(address: string, options: ClusterOptions): Promise<RemoteBackend> {
  const cluster = await openCluster(address, options);
  const { line, deployments, releases } = cluster;
  return {
    runtime: withMasking(new TemporalRuntime(cluster), releases.planOf),
    hasWorker: () => line.hasWorker(),
    refresh: async () => required(await deployments.active(0)),
    active: () => required(deployments.known),
    planOf: async (release) => (await releases.load(release, 'plan')).plan,
    history: async (limit) => historyEntries(await deployments.history(limit), await pinnedRuns(cluster)),
    pinned: () => pinnedRuns(cluster),
    stats: (window, signal) => clusterStats(cluster, window, signal),
    deploy: (keep, how, isDry) => deploy(cluster, keep, how, isDry),
    async moveTo(environment, actor) {
      const { release, commit } = required(await deployments.active(0));
      await activate(cluster, { release, commit }, await releases.load(release, 'plan'), {
        actor,
        via: 'serve',
        environment,
      });
    },
  };
}
