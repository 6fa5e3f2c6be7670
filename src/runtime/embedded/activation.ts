// Changes and reads a state folder's active release.
import type { Plan } from '../../plan/plan.ts';
import { Refusal } from '../core/refusal.ts';
import {
  type ActivationOptions,
  type Candidate,
  type Deployment,
  type DeploymentHistoryEntry,
  type DeploymentSource,
  type DeploymentTarget,
  isDeployed,
  MAX_LISTED_RUNS,
  type PinnedRuns,
  withRunCounts,
} from '../core/releases/deployment.ts';
import { RELEASES_FOLDER, type ReleaseInstaller } from '../core/releases/install.ts';
import type { LoadedRelease, ReleaseCache } from '../core/releases/release.ts';
import { smokeTestRelease } from '../core/releases/smoke-test.ts';
import { decideDeployment, runningCandidate } from '../core/rollout/decision.ts';
import { validateEnvironment } from '../core/validation.ts';
import { holdRelease, releasesIn, tryCollectReleases } from './release-cleanup.ts';
import type { ActiveDeployment } from './store/deployments.ts';
import type { Store } from './store/store.ts';

export interface ActivationResult {
  deployment: Deployment;
  previous: Deployment | undefined;
  release: LoadedRelease;
  /** False if the release was active or the candidate already, or stays withdrawn. */
  changed: boolean;
}

/**
 * Makes a release the active one or the candidate, in one commit that is on disk when this resolves. If this throws, nothing has
 * changed.
 */
export async function activateInFolder(
  store: Store,
  releases: ReleaseCache,
  install: ReleaseInstaller,
  options: ActivationOptions,
): Promise<ActivationResult> {
  const { build, unlock } = await holdRelease(store, install);
  try {
    const release = await smokeTestRelease(releases, build.release);
    const activated = store.transaction((): ActivationResult => {
      const { deployments } = store;
      const { settings } = release.plan;
      const [history, previous] = [deployments.history(), deployments.active()];
      const { changed, deployment } = decideDeployment(history, build, settings, options);
      validateEnvironment(release.plan, deployment.environment ?? undefined);
      const wanted = { ...deployment, commit: build.commit, actor: options.actor, via: options.via };
      const isRecorded = changed || (deployment === history[0] && isNewToServer(store, options.via, wanted));
      return { deployment: isRecorded ? deployments.add(wanted, settings) : deployment, previous, changed, release };
    });
    store.sync();
    await store.lease.untilOwnersNotified();
    return activated;
  } finally {
    unlock();
    tryCollectReleases(store);
  }
}

/** A server that restarts looks up what it last activated, so its activation is recorded even if it changes nothing. */
function isNewToServer({ deployments }: Store, via: DeploymentSource, wanted: DeploymentTarget): boolean {
  return (via === 'serve' || via === 'follow') && !isDeployed(deployments.history(1, via)[0], wanted);
}

/** Loads the release that is active at this moment. */
export function loadActiveRelease(
  store: Store,
  releases: ReleaseCache,
): { active: ActiveDeployment; release: LoadedRelease } {
  for (;;) {
    const active = store.deployments.active();
    if (!active) throw new Refusal('conflict', 'No release is active. Use `deploy`.');
    try {
      return { active, release: releases.get(active.release) };
    } catch (error) {
      // Another process may have replaced and removed the release in the meantime.
      if (store.deployments.active() === active) throw error;
    }
  }
}

/** Loads the candidate that new runs may start on. If its files are lost, the active release takes them all. */
export function loadCandidate(
  active: ActiveDeployment,
  releases: ReleaseCache,
): (Candidate & { plan: Plan }) | undefined {
  const candidate = runningCandidate(active);
  try {
    return candidate && { ...candidate, plan: releases.get(candidate.release).plan };
  } catch {
    return undefined;
  }
}

/** Lists the current and earlier deployments, newest first. */
export function releaseHistory(
  store: Store,
  limit: number,
  pinned: PinnedRuns[] = listPinnedRuns(store),
): DeploymentHistoryEntry[] {
  return withRunCounts(store.deployments.history(limit), pinned);
}

export function listPinnedRuns(store: Store): PinnedRuns[] {
  return store.snapshot(() =>
    releasesIn(store.state, RELEASES_FOLDER).flatMap((release) => {
      const { count, newest } = store.runs.unfinishedOn(release, MAX_LISTED_RUNS);
      return count > 0 ? { release, count, runs: newest.map(({ id, name, status }) => ({ id, name, status })) } : [];
    }),
  );
}
