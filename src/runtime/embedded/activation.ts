import type { Deployment, DeploymentSource } from '../core/releases/deployment.ts';
import type { ReleaseBuild, ReleaseInstaller } from '../core/releases/install.ts';
import type { Release, ReleaseCache } from '../core/releases/release.ts';
import { smokeTestRelease } from '../core/releases/smoke-test.ts';
import { validateEnvironment } from '../core/validation.ts';
import { holdRelease } from './hold.ts';
import { collectReleases } from './release-cleanup.ts';
import type { Store } from './store/store.ts';

export interface ActivationOptions {
  actor: string;
  via: DeploymentSource;
  /** Left out, the active release's environment goes on: forgetting `--env` must not change the variables. */
  environment?: string | null;
}

type DeploymentTarget = ReleaseBuild & Pick<Deployment, 'environment'>;

export interface ActivationResult {
  deployment: Deployment;
  previous: Deployment | undefined;
  release: Release;
  /** False if that release, commit and environment were active already. */
  changed: boolean;
}

/** Makes a release the active one, in one commit that is on disk when this resolves. If it throws, nothing has changed. */
export async function activate(
  store: Store,
  releases: ReleaseCache,
  keep: ReleaseInstaller,
  how: ActivationOptions,
): Promise<ActivationResult> {
  const { build, letGo } = await holdRelease(store, keep);
  try {
    const release = await smokeTestRelease(releases, build.release);
    const activated = store.transaction((): ActivationResult => {
      const [previous] = store.deployments.history(1);
      const wanted = { ...build, environment: environmentAfter(previous, how) };
      validateEnvironment(release.plan, wanted.environment ?? undefined);
      const changed = !isDeployed(previous, wanted);
      if (previous && !changed && !isNewToServer(store, how.via, wanted)) {
        return { deployment: previous, previous, changed, release };
      }
      const deployment = store.deployments.add({ ...how, ...wanted }, release.plan.settings);
      return { deployment, previous, changed, release };
    });
    store.sync();
    await store.lease.mailRead();
    return activated;
  } finally {
    letGo();
    tryCollectReleases(store);
  }
}

/** A server that restarts looks up what it last activated, so that is recorded even if it was active already. */
function isNewToServer({ deployments }: Store, via: DeploymentSource, wanted: DeploymentTarget): boolean {
  return (via === 'serve' || via === 'follow') && !isDeployed(deployments.history(1, via)[0], wanted);
}

export function isDeployed(active: Deployment | undefined, wanted: DeploymentTarget): boolean {
  return (
    active?.release === wanted.release && active.commit === wanted.commit && active.environment === wanted.environment
  );
}

export function environmentAfter(
  active: Deployment | undefined,
  how: Pick<ActivationOptions, 'environment'>,
): string | null {
  return how.environment === undefined ? (active?.environment ?? null) : how.environment;
}

/** What cannot be removed now is tried again later, and is no reason to fail what was asked for. */
export function tryCollectReleases(store: Store, own?: string): void {
  try {
    collectReleases(store, own);
  } catch {
    // `prune` collects too, and reports the cause.
  }
}
