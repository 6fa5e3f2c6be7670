import { setTimeout as sleep } from 'node:timers/promises';
import type { Plan } from '../../plan/plan.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import type { Candidate, Deployment, NewDeployment } from '../../runtime/core/releases/deployment.ts';
import type { ReleaseBuild } from '../../runtime/core/releases/install.ts';
import { runningCandidate } from '../../runtime/core/rollout/decision.ts';
import type { BlobStore } from './blob-store.ts';
import type { ClusterReleases } from './releases.ts';

/**
 * No process uses a cached active release that is older than this. A deploy waits as long, so it is in force once it
 * returns.
 */
const MAX_CACHE_AGE = 1_000;

interface StoredDeployment {
  /** The active deployment. An entry that has a `candidate` repeats it, and has the candidate's number. */
  deployment: Deployment;
  candidate?: Candidate;
  /** The build that the most recent worker to activate a release was started with. */
  shipped: ReleaseBuild | null;
}

export interface ClusterDeployment extends Deployment {
  plan: Plan;
  shipped: ReleaseBuild | null;
  /** The release that is being rolled out, or that was withdrawn. */
  candidate?: Candidate & { plan: Plan };
  /** The candidate's plan, while runs can start on it. */
  candidatePlan?: Plan;
}

/** Records who activated which release, and when. Each deployment is a small blob named by its number. */
export class DeploymentLog {
  /** The active deployment as of the last refresh. */
  cached: ClusterDeployment | undefined;
  readonly #blobs: BlobStore;
  readonly #releases: ClusterReleases;
  #refreshedAt = Number.NEGATIVE_INFINITY;
  #refreshing: Promise<void> | undefined;

  constructor(blobs: BlobStore, releases: ClusterReleases) {
    this.#blobs = blobs;
    this.#releases = releases;
  }

  async active(maxAge = MAX_CACHE_AGE): Promise<ClusterDeployment | undefined> {
    for (const since = performance.now() - maxAge; this.#refreshedAt < since; ) {
      this.#refreshing ??= this.#refresh().finally(() => {
        this.#refreshing = undefined;
      });
      await this.#refreshing;
    }
    return this.cached;
  }

  /** Lists deployments, newest first. */
  async history(limit: number): Promise<Deployment[]> {
    const history: Deployment[] = [];
    for (let number = latestNumber(await this.active(0)); number > 0 && history.length < limit; number--) {
      const deployment = await this.get(number);
      if (deployment) history.push(deployment);
    }
    return history;
  }

  async get(number: number): Promise<Deployment | undefined> {
    const entry = await this.#read(number);
    return entry?.candidate ?? entry?.deployment;
  }

  /** Adds a deployment. Returns undefined if another one has been added since `previous`. */
  async add(previous: ClusterDeployment | undefined, wanted: NewDeployment): Promise<Deployment | undefined> {
    const { release, commit, via } = wanted;
    const deployment = { ...wanted, number: latestNumber(previous) + 1, at: new Date().toISOString() };
    const entry: StoredDeployment = {
      ...(previous && wanted.rollout
        ? { deployment: withoutPlans(previous), candidate: deployment as Candidate }
        : { deployment }),
      shipped: via === 'worker' ? { release, commit } : (previous?.shipped ?? null),
    };
    if (!(await this.#blobs.putSmall(`deployment/${deployment.number}`, entry))) return undefined;
    await sleep(MAX_CACHE_AGE);
    return deployment;
  }

  /** Finds the latest deployment by exponential search, which takes only a few requests even among thousands. */
  async #refresh(): Promise<void> {
    const startedAt = performance.now();
    let latest: StoredDeployment | undefined;
    for (let number = latestNumber(this.cached), stride = 1; stride >= 1; ) {
      const entry = await this.#read(number + stride);
      if (entry) [latest, number] = [entry, number + stride];
      stride = entry ? stride * 2 : stride / 2;
    }
    if (latest) {
      const { plan } = await this.#releases.load(latest.deployment.release, 'plan');
      const candidate = latest.candidate && {
        ...latest.candidate,
        plan: (await this.#releases.load(latest.candidate.release, 'plan')).plan,
      };
      const candidatePlan = runningCandidate({ candidate })?.plan;
      this.cached = { ...latest.deployment, shipped: latest.shipped, plan, candidate, candidatePlan };
    }
    this.#refreshedAt = startedAt;
  }

  #read(number: number): Promise<StoredDeployment | undefined> {
    return this.#blobs.getSmall(`deployment/${number}`);
  }
}

function latestNumber(active: ClusterDeployment | undefined): number {
  return (active?.candidate ?? active)?.number ?? 0;
}

/** The fields that are stored and shown. */
export function withoutPlans({ number, release, commit, environment, actor, via, at }: ClusterDeployment): Deployment {
  return { number, release, commit, environment, actor, via, at };
}

export function requireActive(active: ClusterDeployment | undefined): ClusterDeployment {
  if (active) return active;
  throw new Refusal('conflict', 'No release is active on Temporal. Start `tenon worker`, or use `tenon deploy`.');
}
