import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type ReleaseSource, STATE_FOLDER } from '../commands/release-source.ts';
import { addonFile } from '../plan/release.ts';
import { installRelease } from '../runtime/core/releases/install.ts';
import { verifyRelease } from '../runtime/core/releases/verify.ts';

/**
 * The `ReleaseSource` of a running `runtime.mjs`: new runs start on the release that the file belongs to. The release
 * is verified first, so nothing runs if one of its files was altered.
 */
export function bundleReleaseSource(url: string): ReleaseSource {
  const directory = dirname(fileURLToPath(url));
  const release = verifyRelease(directory);
  return {
    command: 'node runtime.mjs',
    defaultState: () => STATE_FOLDER,
    addon: () => join(directory, addonFile(process.platform, process.arch)),
    prepareRelease: async () => (state) => installRelease(state, release),
    bundledBuild: release.manifest,
  };
}
