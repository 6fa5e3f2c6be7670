import { admitEnvironment } from '../admission.ts';
import type { Deployment, Via } from '../deployment.ts';
import type { Store } from '../store/store.ts';
import { collectReleases } from './collect.ts';
import { holdRelease } from './hold.ts';
import type { Build, Keep } from './keep.ts';
import type { Release, Releases } from './release.ts';
import { tryRelease } from './trial.ts';

export interface Activation {
  actor: string;
  via: Via;
  /** Left out, the active release's environment goes on: forgetting `--env` must not change the variables. */
  environment?: string | null;
}

type Wanted = Build & Pick<Deployment, 'environment'>;

export interface Activated {
  deployment: Deployment;
  previous: Deployment | undefined;
  release: Release;
  /** False if that release, commit and environment were active already. */
  changed: boolean;
}

/** Makes a release the active one, in one commit that is on disk when this resolves. If it throws, nothing has changed. */
export async function activate(store: Store, releases: Releases, keep: Keep, how: Activation): Promise<Activated> {
  const { build, letGo } = await holdRelease(store, keep);
  try {
    const release = await tryRelease(releases, build.release);
    const activated = store.transaction((): Activated => {
      const [previous] = store.deployments.history(1);
      const wanted = { ...build, environment: environmentAfter(previous, how) };
      admitEnvironment(release.plan, wanted.environment ?? undefined);
      const changed = !isActive(previous, wanted);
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
    collectQuietly(store);
  }
}

/** A server that restarts looks up what it last activated, so that is recorded even if it was active already. */
function isNewToServer({ deployments }: Store, via: Via, wanted: Wanted): boolean {
  return (via === 'serve' || via === 'follow') && !isActive(deployments.history(1, via)[0], wanted);
}

export function isActive(active: Deployment | undefined, wanted: Wanted): boolean {
  return (
    active?.release === wanted.release && active.commit === wanted.commit && active.environment === wanted.environment
  );
}

export function environmentAfter(active: Deployment | undefined, how: Pick<Activation, 'environment'>): string | null {
  return how.environment === undefined ? (active?.environment ?? null) : how.environment;
}

/** What cannot be removed now is tried again later, and is no reason to fail what was asked for. */
export function collectQuietly(store: Store, own?: string): void {
  try {
    collectReleases(store, own);
  } catch {
    // `prune` collects too, and reports the cause.
  }
}
