import { join, relative, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { watch } from 'chokidar';
import { printMessage } from '../../commands/render/terminal.ts';
import { isIgnoredFolder, isInside } from '../../source/paths.ts';
import type { Rollout } from './deployer.ts';
import type { ChangeSource } from './feed.ts';

/** Editors and git write several files for one change. */
const SETTLE = 100;

/** The working tree, each time that it is saved. */
export async function watchTree(rollout: Rollout): Promise<ChangeSource> {
  const { root, signal, served } = rollout;
  const outputs = [served.store.state, join(root, '.tenon'), join(root, 'dist')];
  const ignored = (path: string): boolean =>
    relative(root, path).split(sep).some(isIgnoredFolder) || outputs.some((output) => isInside(output, path));
  const watcher = watch(root, { ignored, ignoreInitial: true });
  let isStale = false;
  watcher.on('all', () => {
    isStale = true;
  });
  watcher.on('error', (error) => printMessage(`Some changes may go unseen: ${(error as Error).message}`));
  await new Promise<void>((ready) => watcher.once('ready', ready));

  return {
    async look() {
      isStale = false;
      await rollout.attempt(null);
    },
    async next() {
      do await sleep(SETTLE, undefined, { signal });
      while (!isStale);
      await sleep(SETTLE, undefined, { signal });
    },
    health: () => ({ watch: { refused: rollout.refusedInPublic } }),
    close: () => watcher.close(),
  };
}
