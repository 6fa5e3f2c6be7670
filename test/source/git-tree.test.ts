import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { folderTree } from '../../src/source/folder-tree.ts';
import { gitTree } from '../../src/source/git-tree.ts';
import { UnreadableFile } from '../../src/source/tree.ts';
import { folder, git } from '../support/command.ts';

const FILES = {
  'tools/a.yaml': 'a\r\n',
  'tools/empty': '',
  'tools/größe "x"\tand\nmore.yaml': 'odd',
  'tools/node_modules/p/index.js': 'unlisted',
  'common/deep/b.bin': Buffer.from([0, 10, 255, 10]),
  'looped/c': 'c',
};
const LINKS = {
  'tools/file': '../common/deep/b.bin',
  'tools/folder': '../common',
  'tools/twice': 'folder/deep',
  'tools/outside': '../../secret',
  'tools/absolute': '/',
  'tools/nothing': 'absent',
  'tools/self': 'self',
  'looped/up': '.',
};

let app;
beforeAll(() => {
  const root = folder({ secret: 's', ...Object.fromEntries(Object.entries(FILES).map(([p, c]) => [`app/${p}`, c])) });
  app = join(root, 'app');
  for (const [path, target] of Object.entries(LINKS))
    symlinkSync(target === '/' ? join(root, 'secret') : target, join(app, path));
  git(root, 'init', '-q');
  git(root, 'add', '.');
  git(root, 'update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},app/vendor/module`);
  git(root, 'commit', '-qm', 'start');
});

function outcome(action) {
  try {
    return action();
  } catch (error) {
    if (error instanceof UnreadableFile) return `unreadable ${error.path}`;
    throw error;
  }
}

test('a ref reads as its checkout does', async () => {
  const trees = [await gitTree(app, 'main'), folderTree(app)];
  const paths = [
    ...Object.keys({ ...FILES, ...LINKS }),
    'tools',
    'tools/twice/b.bin',
    'absent',
    'TOOLS/a.yaml',
    '../secret',
  ];
  const [fromGit, fromDisk] = trees.map((tree) =>
    paths.map((path) => [path, outcome(() => tree.read(path)), outcome(() => tree.list(path))]),
  );
  expect(fromGit).toEqual(fromDisk);
  expect(trees[0].list('tools')).toContain('tools/folder/deep/b.bin');
  expect(outcome(() => trees[0].read('tools/outside'))).toBe('unreadable tools/outside');
});

test('a submodule is unreadable, never empty', async () => {
  const tree = await gitTree(app, 'main');
  expect(() => tree.list('vendor')).toThrow('submodule');
  expect(() => tree.read('vendor/module/x')).toThrow('submodule');
});
