import { shortId } from '../runtime/deployment.ts';
import { administratorName } from '../runtime/library.ts';
import type { Served } from '../runtime/open.ts';
import { isSameBuild } from '../runtime/releases/keep.ts';
import type { ReleaseSource } from './release-source.ts';
import { say } from './render/terminal.ts';
import { commandLineOf, type StateOptions } from './session.ts';

/**
 * Settles which release a server begins with. Starting another bundle than last time deploys it, as shipping an image
 * should. Starting the same one again is a restart, and must not undo what was deployed since.
 */
export async function settleRelease(
  served: Served,
  home: ReleaseSource,
  options: StateOptions & { env?: string },
): Promise<void> {
  const { deployments } = served.store;
  const how = { actor: administratorName(), environment: options.env };
  const active = deployments.active();
  if (!active || (home.own && !isSameBuild(home.own, deployments.history(1, 'serve')[0]))) {
    await served.activate(await home.release(options), { ...how, via: 'serve' });
    if (active && active.release !== home.own?.release) say(`This bundle replaces release ${shortId(active.release)}.`);
    return;
  }
  if ((options.env ?? active.environment) !== active.environment) {
    await served.activate(() => ({ release: active.release, commit: active.commit }), { ...how, via: 'deploy' });
  }
  if (active.release === home.own?.release) return;
  const mine = home.own ? 'this bundle' : 'the working tree as it is now';
  say(`The active release is the one that ${active.actor} deployed at ${active.at}.`);
  say(`To serve ${mine}: ${commandLineOf(home, options)('deploy')}`);
}
