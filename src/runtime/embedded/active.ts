import { Refusal } from '../core/refusal.ts';
import type { Release, ReleaseCache } from '../core/releases/release.ts';
import type { ActiveDeployment } from './store/deployments.ts';
import type { Store } from './store/store.ts';

/** The active release as the store has it at this moment. */
export function loadActiveRelease(
  store: Store,
  releases: ReleaseCache,
): { active: ActiveDeployment; release: Release } {
  for (;;) {
    const active = store.deployments.active();
    if (!active) throw new Refusal('conflict', 'No release is active. Use `deploy`.');
    try {
      return { active, release: releases.get(active.release) };
    } catch (error) {
      // Another process may have replaced and collected it meanwhile.
      if (store.deployments.active() === active) throw error;
    }
  }
}
