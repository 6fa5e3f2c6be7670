import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type ReleaseSource, STATE_FOLDER } from '../commands/release-source.ts';
import { addonFile } from '../plan/release.ts';
import { keepRelease } from '../runtime/releases/keep.ts';
import { verifyRelease } from '../runtime/releases/verify.ts';

/** The release that the running bundle belongs to. An altered one is refused before anything else is done. */
export function bundleReleaseSource(url: string): ReleaseSource {
  const directory = dirname(fileURLToPath(url));
  const release = verifyRelease(directory);
  return {
    command: 'node runtime.mjs',
    defaultState: () => STATE_FOLDER,
    addon: () => join(directory, addonFile(process.platform, process.arch)),
    prepareRelease: async () => (state) => keepRelease(state, release),
    bundledBuild: release.manifest,
  };
}
