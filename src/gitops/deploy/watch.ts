// `serve --watch`: deploys the working tree each time that a file in it is saved.
import { join, relative, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { watch } from 'chokidar';
import { printMessage } from '../../commands/render/terminal.ts';
import { isIgnoredFolder, isInside } from '../../source/paths.ts';
import type { ChangeSource, Deployer } from './deployer.ts';

/** Editors and git write several files for one change, so a build waits this many milliseconds for the rest. */
const DEBOUNCE = 100;

export async function watchWorkingTree(deployer: Deployer): Promise<ChangeSource> {
  const { root, signal, served } = deployer;
  const outputs = [served.store.state, join(root, '.tenon'), join(root, 'dist')];
  const ignored = (path: string): boolean =>
    relative(root, path).split(sep).some(isIgnoredFolder) || outputs.some((output) => isInside(output, path));
  const watcher = watch(root, { ignored, ignoreInitial: true });
  let hasChanged = false;
  watcher.on('all', () => {
    hasChanged = true;
  });
  watcher.on('error', (error) => printMessage(`Some changes may go unseen: ${(error as Error).message}`));
  await new Promise<void>((ready) => watcher.once('ready', ready));

  return {
    async deployChanges() {
      hasChanged = false;
      await deployer.tryDeploy(null);
    },
    async waitForChange() {
      do await sleep(DEBOUNCE, undefined, { signal });
      while (!hasChanged);
      await sleep(DEBOUNCE, undefined, { signal });
    },
    health: () => ({ watch: { refused: deployer.refusedSummary } }),
    close: () => watcher.close(),
  };
}
