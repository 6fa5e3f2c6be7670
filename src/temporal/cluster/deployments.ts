import { setTimeout as sleep } from 'node:timers/promises';
import type { Plan } from '../../plan/plan.ts';
import type { Deployment } from '../../runtime/deployment.ts';
import { Refusal } from '../../runtime/refusal.ts';
import type { Build } from '../../runtime/releases/keep.ts';
import type { SharedReleases } from './releases.ts';
import type { Shelves } from './shelves.ts';

/** No process acts on an older look at the active release, and a deploy waits that long. So it holds once it returns. */
const FRESH = 1_000;

interface Entry {
  deployment: Deployment;
  /** What the latest worker to activate anything brought with it. */
  shipped: Build | null;
}

export interface Active extends Deployment {
  plan: Plan;
  shipped: Build | null;
}

/** Who activated which release, and when. Each deployment is a shelf with the next number. */
export class Deployments {
  /** As of the last look. */
  known: Active | undefined;
  readonly #shelves: Shelves;
  readonly #releases: SharedReleases;
  #lookedAt = Number.NEGATIVE_INFINITY;
  #looking: Promise<void> | undefined;

  constructor(shelves: Shelves, releases: SharedReleases) {
    this.#shelves = shelves;
    this.#releases = releases;
  }

  async active(fresh = FRESH): Promise<Active | undefined> {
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
  async add(previous: Active | undefined, wanted: Omit<Deployment, 'number' | 'at'>): Promise<Deployment | undefined> {
    const { release, commit, via } = wanted;
    const deployment = { number: (previous?.number ?? 0) + 1, ...wanted, at: new Date().toISOString() };
    const entry: Entry = { deployment, shipped: via === 'worker' ? { release, commit } : (previous?.shipped ?? null) };
    if (!(await this.#shelves.label(`deployment/${deployment.number}`, entry))) return undefined;
    await sleep(FRESH);
    return deployment;
  }

  /** Takes ever longer strides, so that a process finds the latest of thousands in a few requests. */
  async #look(): Promise<void> {
    const began = performance.now();
    let latest: Entry | undefined;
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

  #read(number: number): Promise<Entry | undefined> {
    return this.#shelves.labelOf(`deployment/${number}`);
  }
}

export function required(active: Active | undefined): Active {
  if (active) return active;
  throw new Refusal('conflict', 'No release is active on Temporal. Start `tenon worker`, or use `tenon deploy`.');
}
