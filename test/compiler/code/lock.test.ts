import { appendFileSync, existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { catalog, findings, git, tenon, write } from '../../support/command.ts';
import { npmPackage } from '../../support/release.ts';

const FILES = {
  'tools/a.yaml': { handler: './a.ts' },
  'tools/a.ts': "import { word } from '../lib/words.js';\nexport default () => word;\n",
  'tools/b.yaml': { handler: './b.ts' },
  'tools/b.ts': "import { deep } from '../lib/deep';\nimport pad from 'pad';\nexport default () => pad(deep);\n",
  'tools/c.yaml': { command: ['node', './c.js'], files: ['../data'] },
  'tools/c.js': 'console.log(1)\n',
  'data/two words.txt': 'one\n',
  'lib/words.ts': "import type { T } from '../../types';\nexport { deep as word } from './deep';\n",
  'lib/types.ts': 'export type T = 1;\n',
  'lib/deep/index.ts': "export const deep = 'x';\n",
  ...npmPackage('node_modules/pad', {
    'index.js': "module.exports = require('./impl')",
    'impl.js': 'module.exports = String',
  }),
};

const lockOf = (dir) => readFileSync(join(dir, 'tenon.lock'), 'utf8');
const messages = async (dir) => (await findings(dir)).map(({ code, message }) => `${code}: ${message}`).sort();

async function locked(files = FILES) {
  const dir = catalog(files);
  expect(await tenon(dir, ['lock'])).toMatchObject({ code: 0 });
  return dir;
}

describe('tenon lock', () => {
  test('lists what runs, sorted, with one line a package', async () => {
    expect(lockOf(await locked()).match(/^.*(?= sha256:[0-9a-f]{64}$)/gm)).toEqual([
      '"data/two words.txt"',
      'lib/deep/index.ts',
      'lib/words.ts',
      'npm:pad@1.0.0',
      'tools/a.ts',
      'tools/b.ts',
      'tools/c.js',
    ]);
  });

  test('--dry-run shows the change and writes nothing', async () => {
    const dir = await locked();
    const before = lockOf(dir);
    write(dir, { 'tools/c.js': '2', 'data/new.txt': '', 'tools/b.ts': 'export default () => 1' });
    expect((await tenon(dir, ['lock', '--dry-run'])).stdout).toMatch(/^\+data\/new.txt sha256:/m);
    expect((await tenon(dir, ['lock', '--dry-run', '--json'])).json).toEqual({
      ok: true,
      written: false,
      added: ['data/new.txt'],
      changed: ['tools/b.ts', 'tools/c.js'],
      removed: ['npm:pad@1.0.0'],
    });
    expect(lockOf(dir)).toBe(before);
  });

  test('a catalog without code needs no lock', async () => {
    const dir = await locked({ 'workflows/w.yaml': { steps: [{ id: 'a', value: 1 }] } });
    expect(existsSync(join(dir, 'tenon.lock'))).toBe(false);
    expect(await findings(dir)).toEqual([]);
  });

  test('validate, lock and build never run catalog code', async () => {
    const mark = "require('node:fs').writeFileSync('ran', '');";
    const dir = await locked({
      'tools/a.yaml': { handler: './a.cjs' },
      'tools/a.cjs': `${mark} module.exports = require('loud');`,
      ...npmPackage('node_modules/loud', { 'index.js': mark }),
    });
    expect((await tenon(dir, ['validate'])).code).toBe(0);
    expect((await tenon(dir, ['build'])).code).toBe(0);
    expect(existsSync(join(dir, 'ran'))).toBe(false);
  });

  test('refuses a newer format and leaves it as it is', async () => {
    const dir = catalog({ ...FILES, 'tenon.lock': 'format 2\nsomething else\n' });
    const result = await tenon(dir, ['lock']);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('format 2') });
    expect(lockOf(dir)).toBe('format 2\nsomething else\n');
  });

  test('changes to neighbouring files merge, and a conflict is named and mended', async () => {
    const dir = await locked();
    const commitOn = async (branch, files) => {
      git(dir, 'checkout', '-qb', branch, 'main');
      await tenon(write(dir, files), ['lock']);
      git(dir, 'commit', '-qam', branch);
    };
    git(dir, 'init', '-q');
    git(dir, 'add', '.');
    git(dir, 'commit', '-qm', 'start');
    await commitOn('one', { 'tools/a.ts': `// one\n${FILES['tools/a.ts']}` });
    await commitOn('two', { 'tools/a.ts': `${FILES['tools/a.ts']}// two\n` });
    await commitOn('three', { 'tools/b.ts': `// three\n${FILES['tools/b.ts']}` });
    git(dir, 'merge', '-q', '--no-edit', 'one');
    expect(await findings(dir)).toEqual([]);

    expect(() => git(dir, 'merge', '-q', '--no-edit', 'two')).toThrow();
    expect(await messages(dir)).toEqual(['invalid-lock: tenon.lock has a merge conflict marker.']);
    await tenon(dir, ['lock']);
    expect(await findings(dir)).toEqual([]);
  });
});

describe('the hash-drift gate', () => {
  test('names each changed file, the tools that reach it and the way there', async () => {
    const dir = await locked();
    expect(await findings(dir)).toEqual([]);
    appendFileSync(join(dir, 'lib/deep/index.ts'), '// edited\n');
    write(dir, { 'data/two words.txt': 'two\n', 'data/new.txt': '' });
    expect(await messages(dir)).toEqual([
      'hash-drift: data/new.txt is not in tenon.lock. It is used by the tool c.',
      'hash-drift: data/two words.txt has changed since it was locked. It is used by the tool c.',
      'hash-drift: lib/deep/index.ts has changed since it was locked. It is used by the tools a, b, through tools/b.ts -> lib/deep/index.ts.',
    ]);
    expect((await tenon(dir, ['build'])).code).toBe(1);
    expect(existsSync(join(dir, 'dist'))).toBe(false);
  });

  test.each([
    [
      'edited',
      { 'node_modules/pad/impl.js': 'module.exports = Number' },
      'The code used from npm:pad@1.0.0 has changed',
    ],
    ['upgraded', { 'node_modules/pad/package.json': { name: 'pad', version: '2.0.0' } }, 'has npm:pad@1.0.0 instead'],
    ['shadowed inside', { 'node_modules/pad/impl': 'module.exports = 1' }, 'npm:pad@1.0.0 has changed'],
    ['shadowed by a nearer one', npmPackage('tools/node_modules/pad', { 'index.js': 'exports.a = 1' }), 'has changed'],
  ])('a package that is %s after a pass is one finding', async (_how, files, message) => {
    const dir = await locked();
    expect(await findings(dir)).toEqual([]);
    expect(await messages(write(dir, files))).toEqual([expect.stringContaining(message)]);
  });

  test('a renamed file is one finding, and so is an entry that nothing uses', async () => {
    const dir = await locked();
    renameSync(join(dir, 'data/two words.txt'), join(dir, 'data/renamed.txt'));
    rmSync(join(dir, 'tools/a.yaml'));
    expect(await messages(dir)).toEqual([
      expect.stringContaining('data/renamed.txt is not in tenon.lock, which has data/two words.txt instead'),
      'hash-drift: lib/words.ts is locked, but no tool uses it.',
      'hash-drift: tools/a.ts is locked, but no tool uses it.',
    ]);
  });

  test('a syntax error hides no drift elsewhere and causes none', async () => {
    const dir = write(await locked(), { 'tools/b.ts': 'export default (', 'lib/words.ts': 'export const word = 1' });
    expect(await messages(dir)).toEqual([
      expect.stringContaining('hash-drift: lib/words.ts has changed'),
      'invalid-code: Unexpected end of file.',
    ]);
  });

  test('line ends, a BOM, types, litter and definitions need no new lock', async () => {
    const dir = await locked();
    const windows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
    write(dir, {
      'tenon.lock': windows(lockOf(dir)),
      'tools/a.ts': windows(FILES['tools/a.ts']),
      'data/two words.txt': windows('one\n'),
      'data/__pycache__/x.pyc': 'x',
      'lib/types.ts': 'export type T = 2;',
      'tools/a.yaml': { handler: './a.ts', description: 'New words.' },
    });
    expect(await findings(dir)).toEqual([]);
  });

  test('a mistake inside a package is reported at a tool that uses it', async () => {
    const dir = catalog({
      ...FILES,
      'node_modules/pad/impl.js': "require('absent'); require('./x.node')",
      'node_modules/pad/x.node': '\0',
    });
    const found = (await tenon(dir, ['lock', '--json'])).json.diagnostics;
    expect(found.map(({ file, message }) => [file, message])).toContainEqual([
      'tools/b.yaml',
      'npm:pad@1.0.0/impl.js:1:9: Could not resolve "absent". It is used by the tool b, through tools/b.ts -> npm:pad@1.0.0.',
    ]);
    write(dir, { 'node_modules/pad/impl.js': "require('./x.node')" });
    expect(await messages(dir)).toEqual([expect.stringContaining('x.node: A native addon cannot be bundled')]);
  });
});
