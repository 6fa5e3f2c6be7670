import { shortId } from '../runtime/deployment.ts';
import { administratorName } from '../runtime/library.ts';
import type { Served } from '../runtime/open.ts';
import { isSameBuild } from '../runtime/releases/keep.ts';
import type { ReleaseSource } from './release-source.ts';
import { printMessage } from './render/terminal.ts';
import { commandLineFormatter, type StateOptions } from './session.ts';

/**
 * Settles which release a server begins with. Starting another bundle than last time deploys it, as shipping an image
 * should. Starting the same one again is a restart, and must not undo what was deployed since.
 */
export async function activateInitialRelease(
  served: Served,
  home: ReleaseSource,
  options: StateOptions & { env?: string },
): Promise<void> {
  const { deployments } = served.store;
  const how = { actor: administratorName(), environment: options.env };
  const active = deployments.active();
  if (!active || (home.bundledBuild && !isSameBuild(home.bundledBuild, deployments.history(1, 'serve')[0]))) {
    await served.activate(await home.prepareRelease(options), { ...how, via: 'serve' });
    if (active && active.release !== home.bundledBuild?.release)
      printMessage(`This bundle replaces release ${shortId(active.release)}.`);
    return;
  }
  if ((options.env ?? active.environment) !== active.environment) {
    await served.activate(() => ({ release: active.release, commit: active.commit }), { ...how, via: 'deploy' });
  }
  if (active.release === home.bundledBuild?.release) return;
  const mine = home.bundledBuild ? 'this bundle' : 'the working tree as it is now';
  printMessage(`The active release is the one that ${active.actor} deployed at ${active.at}.`);
  printMessage(`To serve ${mine}: ${commandLineFormatter(home, options)('deploy')}`);
}
