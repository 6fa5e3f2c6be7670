import type { DeployReport } from '../../commands/render/deploy.ts';
import { addToGroup } from '../../plan/collections.ts';
import { admitEnvironment } from '../../runtime/admission.ts';
import { type Activation, environmentAfter, isActive } from '../../runtime/releases/activate.ts';
import { changesBetween } from '../../runtime/releases/changes.ts';
import { type Build, isSameBuild, type Keep } from '../../runtime/releases/keep.ts';
import { MOST_LISTED, type Pinned } from '../../runtime/releases/pinned.ts';
import type { Release } from '../../runtime/releases/release.ts';
import { activeCronsOf } from '../../server/triggers/active.ts';
import type { Cluster } from '../cluster/index.ts';
import { reconcileSchedules } from '../schedules/reconcile.ts';
import { OPEN, type Sighting, scan } from './sightings.ts';

export async function deploy(cluster: Cluster, keep: Keep, how: Activation, isDry: boolean): Promise<DeployReport> {
  const { deployments, releases } = cluster;
  const { build, release } = await releases.admit(keep);
  const outlook = async (): Promise<Pick<DeployReport, 'missing_secrets' | 'staying'>> => ({
    missing_secrets: release.snapshot.missingSecrets(),
    staying: (await pinnedRuns(cluster)).filter((pinned) => pinned.release !== release.id),
  });
  if (!isDry) return { dry_run: false, ...(await activate(cluster, build, release, how)), ...(await outlook()) };

  const active = await deployments.active(0);
  const wanted = { ...build, environment: environmentAfter(active, how) };
  admitEnvironment(release.plan, wanted.environment ?? undefined);
  const changes = changesBetween(active && (await releases.load(active.release, 'plan')).snapshot, release.snapshot);
  const previous = active?.release ?? null;
  return { dry_run: true, changed: !isActive(active, wanted), ...wanted, previous, changes, ...(await outlook()) };
}

type Activated = Omit<DeployReport, 'dry_run' | 'missing_secrets' | 'staying'>;

/** A worker that brings the same release as the last one did is a restart, and must not undo what was deployed since. */
export async function activate(cluster: Cluster, build: Build, release: Release, how: Activation): Promise<Activated> {
  const { deployments, releases } = cluster;
  for (;;) {
    const active = await deployments.active(0);
    const wanted = { ...build, environment: environmentAfter(active, how) };
    const previous = active?.release ?? null;
    if (active && (how.via === 'worker' ? isSameBuild(build, active.shipped) : isActive(active, wanted))) {
      await reconcileSchedules(cluster, [active]);
      const { plan: _plan, shipped: _shipped, ...deployment } = active;
      return { changed: false, ...deployment, previous };
    }
    admitEnvironment(release.plan, wanted.environment ?? undefined);
    if (release.id !== previous) await releases.publish(release.id);
    const next = { ...wanted, plan: release.plan };
    // If Temporal refuses one, nothing is activated. None fires before its release is active.
    for (const cron of activeCronsOf(next)) await cluster.schedules.create(cron);
    const added = await deployments.add(active, { ...wanted, actor: how.actor, via: how.via });
    if (!added) continue;
    await reconcileSchedules(cluster, active ? [active, next] : [next]);
    return { changed: !isActive(active, wanted), ...added, previous };
  }
}

export async function pinnedRuns({ line }: Cluster): Promise<Pinned[]> {
  const byRelease = new Map<string, Sighting[]>();
  for await (const seen of scan(line, [OPEN])) {
    addToGroup(byRelease, seen.head.release, seen);
  }
  return [...byRelease].map(([release, all]) => {
    const newest = all.sort((a, b) => b.head.started_at - a.head.started_at).slice(0, MOST_LISTED);
    const runs = newest.map(({ head: { id, name }, posted: { status } }) => ({ id, name, status }));
    return { release, count: all.length, runs };
  });
}
