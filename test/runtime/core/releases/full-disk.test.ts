import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { catalog, TENON, tenon, write } from '../../../support/command.ts';
import { hashesBelow, lockAndBuild } from '../../../support/release.ts';

/** No file may pass so many blocks: writes fail part of the way, as they do when the disk fills. */
function cramped(cwd, blocks, ...args) {
  const command = ['-c', `ulimit -f ${blocks}; exec "$@"`, 'sh', process.execPath, TENON, ...args];
  const { status, stderr } = spawnSync('sh', command, { cwd, encoding: 'utf8' });
  return [status, stderr];
}

test('a full disk leaves the built and the active release whole, and no state folder half made', async () => {
  const workflow = (value) => ({ 'workflows/w.yaml': { steps: [{ id: 'a', value }] } });
  const root = catalog(workflow('old'));
  const { release } = await lockAndBuild(root);
  await tenon(root, ['deploy', 'dist']);
  const built = hashesBelow(join(root, 'dist'));
  const isFull = [2, expect.stringContaining('The disk may be full')];

  write(root, workflow('new'.repeat(200_000)));
  expect(cramped(root, 400, 'build')).toEqual([2, expect.stringContaining('Cannot write the release')]);
  expect(hashesBelow(join(root, 'dist'))).toEqual(built);

  await tenon(root, ['build']);
  expect(cramped(root, 400, 'deploy', 'dist')).toEqual(isFull);
  expect(readdirSync(join(root, '.tenon/releases'))).toEqual([release]);
  expect((await tenon(root, ['releases', '--json'])).json).toMatchObject([{ release }]);

  expect(cramped(root, 0, 'deploy', 'dist', '--state', 'fresh')).toEqual(isFull);
  expect(existsSync(join(root, 'fresh'))).toBe(false);
});
