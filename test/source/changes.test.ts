import { chmodSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { applyChanges, changeToContent, showChange, withChanges } from '../../src/source/changes.ts';
import { folderTree } from '../../src/source/folder-tree.ts';
import { folder, git, read, write } from '../support/command.ts';

const edit = { path: 'a.txt', before: 'one\n', after: 'two\n' };
const create = { path: 'new/deep/b.txt', after: 'b\n' };

test('applies changes, keeping the mode of what it rewrites', () => {
  const directory = folder({ 'a.txt': 'one\n' });
  chmodSync(join(directory, 'a.txt'), 0o750);
  applyChanges(directory, [edit, create]);
  expect([read(directory, 'a.txt'), read(directory, create.path)]).toEqual(['two\n', 'b\n']);
  expect(statSync(join(directory, 'a.txt')).mode & 0o777).toBe(0o750);
  expect(readdirSync(directory)).toEqual(['a.txt', 'new']);
});

test('git can apply the preview', () => {
  const directory = folder({ 'a.txt': 'one\n' });
  git(write(directory, { patch: [edit, create].map(showChange).join('') }), 'apply', 'patch');
  expect([read(directory, 'a.txt'), read(directory, create.path)]).toEqual(['two\n', 'b\n']);
});

test.each([
  [{ path: 'c.txt', after: '' }, 'c.txt is already there'],
  [{ path: 'c.txt', before: 'stale', after: '' }, 'has changed since it was read'],
  [{ path: 'c.txt/below-a-file', after: '' }, 'ENOTDIR'],
  [{ path: '../d.txt', after: '' }, 'outside the catalog'],
  [{ path: 'link/d.txt', after: '' }, 'a link that leaves the catalog'],
  [{ path: 'dangling', after: '' }, 'EEXIST'],
])('writes nothing at all if one change cannot be made: %j', (change, message) => {
  const [directory, outside] = [folder({ 'a.txt': 'one\n', 'c.txt': 'c' }), folder()];
  symlinkSync(outside, join(directory, 'link'));
  symlinkSync(join(outside, 'missing'), join(directory, 'dangling'));
  expect(() => applyChanges(directory, [edit, create, change])).toThrow(message);
  expect(readdirSync(directory)).toEqual(['a.txt', 'c.txt', 'dangling', 'link']);
  expect([read(directory, 'a.txt'), read(directory, 'c.txt'), readdirSync(outside)]).toEqual(['one\n', 'c', []]);
});

test('shows the tree as it would be, and sees no change in line ends', () => {
  const tree = folderTree(folder({ 'a.txt': 'one\r\n', 'z.txt': 'z' }));
  const after = withChanges(tree, [edit, create]);
  expect(after.list('.')).toEqual(['a.txt', create.path, 'z.txt']);
  expect([String(after.read('a.txt')), String(after.read('z.txt'))]).toEqual(['two\n', 'z']);
  expect(changeToContent(tree, 'a.txt', 'one\n')).toEqual([]);
});
