// Tells the run commands where the `tenon` command finds its state and its release.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type ReleaseSource, STATE_FOLDER } from '../commands/release-source.ts';
import { installedAddon } from '../compiler/lazy.ts';
import { foldersUpFrom, SETTINGS_FILE } from '../source/root.ts';

/**
 * The `ReleaseSource` of the `tenon` command. The state folder is at the catalog's root, and new runs start on a build
 * of the working tree.
 */
export const catalogReleaseSource: ReleaseSource = {
  command: 'tenon',
  defaultState() {
    const root = foldersUpFrom(process.cwd()).find((folder) => existsSync(join(folder, SETTINGS_FILE)));
    return join(root ?? '', STATE_FOLDER);
  },
  addon: installedAddon,
  prepareRelease: async (options) => (await import('./working-tree-release.ts')).prepareWorkingTreeRelease(options),
  temporal: async (address, options) => (await import('../temporal/index.ts')).openTemporal(address, options),
};
