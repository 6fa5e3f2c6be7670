// Deploys a release to a Temporal namespace.
import type { DeployReport } from '../../commands/render/deploy.ts';
import { addToGroup } from '../../plan/collections.ts';
import type { Plan } from '../../plan/plan.ts';
import { diffSnapshots } from '../../runtime/core/releases/changes.ts';
import {
  type ActivationOptions,
  type Deployment,
  MAX_LISTED_RUNS,
  type NewDeployment,
  type PinnedRuns,
} from '../../runtime/core/releases/deployment.ts';
import { isSameBuild, type ReleaseBuild, type ReleaseInstaller } from '../../runtime/core/releases/install.ts';
import type { LoadedRelease } from '../../runtime/core/releases/release.ts';
import { decideDeployment } from '../../runtime/core/rollout/decision.ts';
import { validateEnvironment } from '../../runtime/core/validation.ts';
import { activeCronsOf } from '../../server/triggers/active.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { type ClusterDeployment, withoutPlans } from '../cluster/deployments.ts';
import { reconcileSchedules } from '../schedules/reconcile.ts';
import { IS_OPEN, type RunDescription, scanRuns } from './descriptions.ts';

const REMEMBERED_DEPLOYMENTS = 100;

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
  const { changed, deployment } = decideDeployment(
    await recentHistory(cluster, active),
    build,
    release.plan.settings,
    options,
  );
  const { environment, rollout } = deployment;
  validateEnvironment(release.plan, environment ?? undefined);
  const changes = diffSnapshots(active && (await releases.load(active.release, 'plan')).snapshot, release.snapshot);
  const previous = active?.release ?? null;
  return {
    dry_run: true,
    changed,
    release: build.release,
    commit: build.commit,
    environment,
    rollout,
    previous,
    changes,
    ...(await warnings(environment)),
  };
}

type Activated = Omit<DeployReport, 'dry_run' | 'missing_secrets' | 'staying'>;

/**
 * Makes a release the active one or the candidate. A worker that is started with the same release as the previous worker is only
 * restarting, and must not undo what was deployed in between.
 */
export async function activateOnCluster(
  cluster: Cluster,
  build: ReleaseBuild,
  release: LoadedRelease,
  options: ActivationOptions,
): Promise<Activated> {
  for (;;) {
    const active = await cluster.deployments.active(0);
    const previous = active?.release ?? null;
    if (active && options.via === 'worker' && isSameBuild(build, active.shipped)) {
      await reconcileSchedules(cluster, [active]);
      return { changed: false, ...withoutPlans(active), previous };
    }
    const history = await recentHistory(cluster, active);
    const { changed, deployment } = decideDeployment(history, build, release.plan.settings, options);
    // A worker's release is recorded even if it changes nothing, so that the next worker can tell that it restarts.
    if (!changed && (options.via !== 'worker' || deployment !== history[0])) {
      await reconcileSchedules(cluster, active ? [active] : []);
      return { changed, ...deployment, previous };
    }
    validateEnvironment(release.plan, deployment.environment ?? undefined);
    if (release.id !== previous) await cluster.releases.publish(release.id);
    const wanted = { ...deployment, commit: build.commit, actor: options.actor, via: options.via };
    const added = await addDeployment(cluster, active, wanted, release.plan);
    if (added) return { changed, ...added, previous };
  }
}

/** Returns undefined if another deployment has been added since `active` was read. */
export async function addDeployment(
  cluster: Cluster,
  active: ClusterDeployment | undefined,
  wanted: NewDeployment,
  plan: Plan,
): Promise<Deployment | undefined> {
  if (wanted.rollout) return cluster.deployments.add(active, wanted);
  const next = { ...wanted, plan };
  // The schedules come first, so that nothing is activated if Temporal refuses one. None fires before its release is
  // active.
  for (const cron of activeCronsOf(next)) await cluster.schedules.create(cron);
  const added = await cluster.deployments.add(active, wanted);
  if (added) await reconcileSchedules(cluster, active ? [active, next] : [next]);
  return added;
}

/** Each deployment takes a request to read, so only the latest are asked whether a release was active or withdrawn. */
async function recentHistory({ deployments }: Cluster, active: ClusterDeployment | undefined): Promise<Deployment[]> {
  const history = await deployments.history(REMEMBERED_DEPLOYMENTS);
  return active && history.every(({ rollout }) => rollout) ? [...history, withoutPlans(active)] : history;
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
