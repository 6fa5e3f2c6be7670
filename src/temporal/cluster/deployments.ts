import { setTimeout as sleep } from 'node:timers/promises';
import type { Plan } from '../../plan/plan.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import type { Deployment } from '../../runtime/core/releases/deployment.ts';
import type { ReleaseBuild } from '../../runtime/core/releases/install.ts';
import type { BlobStore } from './blob-store.ts';
import type { ClusterReleases } from './releases.ts';

/** No process acts on an older look at the active release, and a deploy waits that long. So it holds once it returns. */
const MAX_CACHE_AGE = 1_000;

interface StoredDeployment {
  deployment: Deployment;
  /** What the latest worker to activate anything brought with it. */
  shipped: ReleaseBuild | null;
}

export interface ClusterDeployment extends Deployment {
  plan: Plan;
  shipped: ReleaseBuild | null;
}

/** Who activated which release, and when. Each deployment is a shelf with the next number. */
export class DeploymentLog {
  /** As of the last look. */
  known: ClusterDeployment | undefined;
  readonly #shelves: BlobStore;
  readonly #releases: ClusterReleases;
  #lookedAt = Number.NEGATIVE_INFINITY;
  #looking: Promise<void> | undefined;

  constructor(shelves: BlobStore, releases: ClusterReleases) {
    this.#shelves = shelves;
    this.#releases = releases;
  }

  async active(fresh = MAX_CACHE_AGE): Promise<ClusterDeployment | undefined> {
    for (const since = performance.now() - fresh; this.#lookedAt < since; ) {
      this.#looking ??= this.#look().finally(() => {
        this.#looking = undefined;
      });
      await this.#looking;
    }
    return this.known;
  }

  /** Newest first. */
  async history(limit: number): Promise<Deployment[]> {
    const history: Deployment[] = [];
    for (let number = (await this.active(0))?.number ?? 0; number > 0 && history.length < limit; number--) {
      const entry = await this.#read(number);
      if (entry) history.push(entry.deployment);
    }
    return history;
  }

  /** Undefined if another deployment has come after `previous`. */
  async add(
    previous: ClusterDeployment | undefined,
    wanted: Omit<Deployment, 'number' | 'at'>,
  ): Promise<Deployment | undefined> {
    const { release, commit, via } = wanted;
    const deployment = { number: (previous?.number ?? 0) + 1, ...wanted, at: new Date().toISOString() };
    const entry: StoredDeployment = {
      deployment,
      shipped: via === 'worker' ? { release, commit } : (previous?.shipped ?? null),
    };
    if (!(await this.#shelves.label(`deployment/${deployment.number}`, entry))) return undefined;
    await sleep(MAX_CACHE_AGE);
    return deployment;
  }

  /** Takes ever longer strides, so that a process finds the latest of thousands in a few requests. */
  async #look(): Promise<void> {
    const began = performance.now();
    let latest: StoredDeployment | undefined;
    for (let number = this.known?.number ?? 0, stride = 1; stride >= 1; ) {
      const entry = await this.#read(number + stride);
      if (entry) [latest, number] = [entry, number + stride];
      stride = entry ? stride * 2 : stride / 2;
    }
    if (latest) {
      const { plan } = await this.#releases.load(latest.deployment.release, 'plan');
      this.known = { ...latest.deployment, shipped: latest.shipped, plan };
    }
    this.#lookedAt = began;
  }

  #read(number: number): Promise<StoredDeployment | undefined> {
    return this.#shelves.labelOf(`deployment/${number}`);
  }
}

export function requireActive(active: ClusterDeployment | undefined): ClusterDeployment {
  if (active) return active;
  throw new Refusal('conflict', 'No release is active on Temporal. Start `tenon worker`, or use `tenon deploy`.');
}
