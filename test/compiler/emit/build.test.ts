import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { swapFiles } from '../../../src/compiler/emit/release-folder.ts';
import { catalog, folder, git, tenon, write } from '../../support/command.ts';
import { hashesBelow, lockAndBuild, npmPackage } from '../../support/release.ts';

const tool = (...files) => ({ 'tools/t.yaml': { command: ['true'], files } });
const FILES = { ...tool('./data'), 'tools/data/old/a.txt': 'a' };

describe('--out', () => {
  test('a rebuild replaces the release and leaves every other file', async () => {
    const others = { 'dist/.gitignore': '*', 'dist/.tenon/state.db': 'runs', 'dist/files/tools/mine.txt': 'mine' };
    const dir = catalog({ ...FILES, ...others });
    await lockAndBuild(dir);
    rmSync(join(dir, 'tools/data/old'), { recursive: true });
    const { files } = await lockAndBuild(write(dir, { 'tools/data/old': 'now a file', 'tools/data/b/c.txt': 'c' }));
    const kept = Object.keys(others).map((path) => path.slice('dist/'.length));
    expect(Object.keys(hashesBelow(join(dir, 'dist')))).toEqual(
      [...Object.keys(files), ...kept, 'manifest.json'].sort(),
    );
    expect(hashesBelow(join(dir, 'dist'))).toMatchObject(files);
  });

  test.each(['runtime.mjs', 'manifest.json', 'files', 'tenon.db/inner'])(
    'refuses to replace a foreign %s',
    async (path) => {
      const out = folder({ [path]: '{ "name": "mine" }' });
      const before = hashesBelow(out);
      const dir = catalog(FILES);
      await tenon(dir, ['lock']);
      const result = await tenon(dir, ['build', '--out', out]);
      expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('Tenon did not make it') });
      expect(hashesBelow(out)).toEqual(before);
    },
  );

  test('deletes nothing through a link or a path in an edited manifest', async () => {
    const dir = catalog(FILES);
    await lockAndBuild(dir);
    const elsewhere = folder({ 'tools/data/old/a.txt': 'a' });
    rmSync(join(dir, 'dist/files'), { recursive: true });
    symlinkSync(elsewhere, join(dir, 'dist/files'));
    await lockAndBuild(write(dir, tool()));
    expect(existsSync(join(elsewhere, 'tools/data/old/a.txt'))).toBe(true);

    const manifest = JSON.parse(readFileSync(join(dir, 'dist/manifest.json'), 'utf8'));
    manifest.files['../tenon.yaml'] = hashesBelow(dir)['tenon.yaml'];
    expect((await tenon(write(dir, { 'dist/manifest.json': manifest }), ['build'])).code).toBe(2);
    expect(existsSync(join(dir, 'tenon.yaml'))).toBe(true);
  });

  test('a failed build leaves the previous release whole', async () => {
    const dir = catalog(FILES);
    await lockAndBuild(dir);
    const before = hashesBelow(join(dir, 'dist'));
    write(dir, { 'workflows/w.yaml': { steps: [{ id: 'a', tool: 'absent' }] } });
    expect((await tenon(dir, ['build', '--json'])).json.ok).toBe(false);
    expect(hashesBelow(join(dir, 'dist'))).toEqual(before);
  });

  test('a rename that fails takes back those before it', () => {
    const out = folder({ a: 'old a', b: 'old b', 'files/stale': 'stale' });
    const before = hashesBelow(out);
    const staging = folder({ 'new/a': 'new a', 'new/added': 'added' });
    expect(() => swapFiles({ out, staging, changed: ['a', 'added', 'b'], stale: ['files/stale'] })).toThrow('ENOENT');
    expect(hashesBelow(out)).toEqual(before);
  });

  test('finishes what a killed build began, and waits for no living one', async () => {
    const dir = catalog(FILES);
    await lockAndBuild(dir);
    const whole = hashesBelow(join(dir, 'dist'));
    const manifest = readFileSync(join(dir, 'dist/manifest.json'));
    rmSync(join(dir, 'dist/manifest.json'));
    write(dir, { 'dist/.tenon-build-99999999-x/new/manifest.json': manifest, 'dist/tenon.db': 'of the other build' });
    await lockAndBuild(dir);
    expect(hashesBelow(join(dir, 'dist'))).toEqual(whole);

    mkdirSync(join(dir, `dist/.tenon-build-${process.ppid}-x`));
    expect(await tenon(dir, ['build'])).toMatchObject({ code: 2, stderr: expect.stringContaining('Another build') });
  });

  test('is from the working folder, and the default from the catalog', async () => {
    const dir = catalog(FILES);
    await lockAndBuild(join(dir, 'tools'));
    await lockAndBuild(join(dir, 'tools'), ['--out', '../deep/er']);
    expect(hashesBelow(join(dir, 'deep/er'))).toEqual(hashesBelow(join(dir, 'dist')));
    expect(readdirSync(join(dir, 'deep'))).toEqual(['er']);
    expect(statSync(join(dir, 'deep/er')).mode).toBe(statSync(join(dir, 'tools')).mode);
  });

  test.each([
    ['tenon.yaml', 'is not a folder'],
    ['tools/data/out', 'is part of the catalog'],
    ['workflows', 'is part of the catalog'],
  ])('refuses %s', async (out, message) => {
    const dir = catalog(FILES);
    await tenon(dir, ['lock']);
    expect(await tenon(dir, ['build', '--out', out])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });
});

describe('--ref', () => {
  const SOURCES = {
    '.gitignore': 'node_modules\n',
    '.gitattributes': '*.ts export-ignore\n',
    'app/tenon.yaml': '',
    'app/tools/gone/t.yaml': { handler: './t.ts' },
    'app/tools/gone/t.ts': "import n from 'dep';\nexport default () => n;\n",
    ...npmPackage('node_modules/dep', { 'index.js': 'module.exports = 1' }),
  };
  const commit = (root) => {
    git(root, 'add', '.');
    git(root, 'commit', '-qm', 'change');
    return git(root, 'rev-parse', 'HEAD');
  };
  const build = (dir, ...args) => tenon(dir, ['build', '--json', '--out', folder(), ...args]);

  async function repository() {
    const root = folder(SOURCES);
    git(root, 'init', '-q');
    await tenon(join(root, 'app'), ['lock']);
    return { root, app: join(root, 'app'), first: commit(root) };
  }

  test('builds what the ref holds, and a revert gives the earlier id', async () => {
    const { root, app, first } = await repository();
    const original = await lockAndBuild(app);
    expect(original.commit).toBe(first);
    expect((await lockAndBuild(app)).commit).toBe(first);
    rmSync(join(app, 'dist'), { recursive: true });

    rmSync(join(app, 'tools'), { recursive: true });
    await tenon(app, ['lock']);
    expect((await build(app)).json.commit).toBe(null);
    const second = commit(root);
    git(root, 'tag', '-am', 'one', 'v1', first);
    expect((await build(app, '--ref', 'v1')).json).toMatchObject({ release: original.release, commit: first });
    expect((await build(app, '--ref', second)).json.release).not.toBe(original.release);

    git(root, 'revert', '--no-edit', second);
    expect((await build(app)).json).toMatchObject({
      release: original.release,
      commit: git(root, 'rev-parse', 'HEAD'),
    });
  });

  test("checks installed packages against the ref's lock", async () => {
    const { root, app } = await repository();
    write(root, { 'node_modules/dep/index.js': 'module.exports = 2' });
    await tenon(app, ['lock']);
    const { code, json } = await build(app, '--ref', 'HEAD');
    expect([code, json.diagnostics.map((finding) => finding.code)]).toEqual([1, ['hash-drift']]);
  });

  test('a ref that cannot be read is exit code 2 with the remedy', async () => {
    const { root, app } = await repository();
    commit(write(root, { 'later/tenon.yaml': '' }));
    const clone = join(folder(), 'clone');
    git(root, 'clone', '-q', '--depth', '1', `file://${root}`, clone);
    const cases = [
      [app, 'absent', 'git fetch'],
      [app, '--output=leak', 'no commit "--output=leak"'],
      [app, 'HEAD:app', 'no commit'],
      [app, '', 'no commit'],
      [join(root, 'later'), 'HEAD~1', 'has no tenon.yaml'],
      [join(clone, 'app'), 'HEAD~1', 'git fetch --unshallow'],
      [catalog(), 'main', 'not a git repository'],
    ];
    for (const [dir, ref, message] of cases) {
      expect(await build(dir, `--ref=${ref}`)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    }
  });
});
