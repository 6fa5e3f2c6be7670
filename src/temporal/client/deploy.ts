// Deploys a release to a Temporal namespace.
import type { DeployReport } from '../../commands/render/deploy.ts';
import { addToGroup } from '../../plan/collections.ts';
import { diffSnapshots } from '../../runtime/core/releases/changes.ts';
import {
  type ActivationOptions,
  environmentAfter,
  isDeployed,
  MAX_LISTED_RUNS,
  type PinnedRuns,
} from '../../runtime/core/releases/deployment.ts';
import { isSameBuild, type ReleaseBuild, type ReleaseInstaller } from '../../runtime/core/releases/install.ts';
import type { LoadedRelease } from '../../runtime/core/releases/release.ts';
import { validateEnvironment } from '../../runtime/core/validation.ts';
import { activeCronsOf } from '../../server/triggers/active.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { reconcileSchedules } from '../schedules/reconcile.ts';
import { IS_OPEN, type RunDescription, scanRuns } from './descriptions.ts';

export async function deployToCluster(
  cluster: Cluster,
  install: ReleaseInstaller,
  options: ActivationOptions,
  isDryRun: boolean,
): Promise<DeployReport> {
  const { deployments, releases } = cluster;
  const { build, release } = await releases.install(install);
  const warnings = async (environment: string | null): Promise<Pick<DeployReport, 'missing_secrets' | 'staying'>> => ({
    missing_secrets: release.snapshot.missingSecrets(environment),
    staying: (await listClusterPinnedRuns(cluster)).filter((pinned) => pinned.release !== release.id),
  });
  if (!isDryRun) {
    const activated = await activateOnCluster(cluster, build, release, options);
    return { dry_run: false, ...activated, ...(await warnings(activated.environment)) };
  }

  const active = await deployments.active(0);
  const wanted = { ...build, environment: environmentAfter(active, options) };
  validateEnvironment(release.plan, wanted.environment ?? undefined);
  const changes = diffSnapshots(active && (await releases.load(active.release, 'plan')).snapshot, release.snapshot);
  const previous = active?.release ?? null;
  return {
    dry_run: true,
    changed: !isDeployed(active, wanted),
    ...wanted,
    previous,
    changes,
    ...(await warnings(wanted.environment)),
  };
}

type Activated = Omit<DeployReport, 'dry_run' | 'missing_secrets' | 'staying'>;

/**
 * Makes a release the active one. A worker that is started with the same release as the previous worker is only
 * restarting, and must not undo what was deployed in between.
 */
export async function activateOnCluster(
  cluster: Cluster,
  build: ReleaseBuild,
  release: LoadedRelease,
  options: ActivationOptions,
): Promise<Activated> {
  const { deployments, releases } = cluster;
  for (;;) {
    const active = await deployments.active(0);
    const wanted = { ...build, environment: environmentAfter(active, options) };
    const previous = active?.release ?? null;
    if (active && (options.via === 'worker' ? isSameBuild(build, active.shipped) : isDeployed(active, wanted))) {
      await reconcileSchedules(cluster, [active]);
      const { plan: _plan, shipped: _shipped, ...deployment } = active;
      return { changed: false, ...deployment, previous };
    }
    validateEnvironment(release.plan, wanted.environment ?? undefined);
    if (release.id !== previous) await releases.publish(release.id);
    const next = { ...wanted, plan: release.plan };
    // The schedules come first, so that nothing is activated if Temporal refuses one. None fires before its release is
    // active.
    for (const cron of activeCronsOf(next)) await cluster.schedules.create(cron);
    const added = await deployments.add(active, { ...wanted, actor: options.actor, via: options.via });
    if (!added) continue;
    await reconcileSchedules(cluster, active ? [active, next] : [next]);
    return { changed: !isDeployed(active, wanted), ...added, previous };
  }
}

export async function listClusterPinnedRuns({ connection }: Cluster): Promise<PinnedRuns[]> {
  const byRelease = new Map<string, RunDescription[]>();
  for await (const description of scanRuns(connection, [IS_OPEN])) {
    addToGroup(byRelease, description.head.release, description);
  }
  return [...byRelease].map(([release, all]) => {
    const newest = all.sort((a, b) => b.head.started_at - a.head.started_at).slice(0, MAX_LISTED_RUNS);
    const runs = newest.map(({ head: { id, name }, posted: { status } }) => ({ id, name, status }));
    return { release, count: all.length, runs };
  });
}
