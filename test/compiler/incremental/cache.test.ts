import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { catalog, folder, git, tenonProcess, write } from '../../support/command.ts';
import { npmPackage } from '../../support/release.ts';

const FILES = {
  'tenon.yaml': 'vars: { n: 1 }',
  'schemas/in.yaml': '{ type: object, properties: { n: { type: integer } } }',
  'tools/a.yaml': '{ input: { $ref: ../schemas/in.yaml }, handler: ./a.ts, files: [./data.txt] }',
  'tools/a.ts': "import b from './b'; import dep from 'dep'; export default () => b + dep;",
  'tools/b.js': 'export default 1;',
  'tools/data.txt': 'one',
  'workflows/w.yaml': 'steps: [{ id: a, tool: a, with: { n: "${{ vars.n }}" }, message: { file: ./note.md } }]',
  'workflows/note.md': 'Run ${{ run.id }}',
  ...npmPackage('node_modules/dep', { 'index.js': 'module.exports = 1;' }),
};
const INVALID = { 'workflows/w.yaml': 'steps: [{ id: a, tool: missing }]' };

async function codesIn(directory, cache) {
  const { json, code, stderr } = await tenonProcess(directory, ['validate', '--json'], {
    env: { XDG_CACHE_HOME: cache },
  });
  expect([code, stderr]).toEqual([json.ok ? 0 : 1, '']);
  return [...new Set(json.diagnostics.map((one) => one.code))].join();
}

const entriesIn = (cache) =>
  fs.readdirSync(join(cache, 'tenon/compile')).map((name) => join(cache, 'tenon/compile', name));
const verdictIn = (cache) => entriesIn(cache).find((path) => path.endsWith('.result'));

/** Turns the remembered verdict into a pass, with the checksum that goes with it. */
function makePass(cache) {
  const [header, text] = fs.readFileSync(verdictIn(cache), 'utf8').split('\n');
  const body = JSON.stringify({ ...JSON.parse(text), result: { ok: true, diagnostics: [], counts: {} } });
  fs.writeFileSync(verdictIn(cache), `${header.replace(/\w+$/, hash('sha256', body))}\n${body}`);
}

test('a change to any input is seen, even with its size and time kept', { timeout: 180_000 }, async () => {
  const [directory, cache] = [catalog(FILES), folder()];
  await tenonProcess(directory, ['lock']);
  expect(await codesIn(directory, cache)).toBe('');
  const passing = entriesIn(cache).map((path) => [path, fs.readFileSync(path)]);
  const written = fs.statSync(verdictIn(cache)).ino;
  expect(await codesIn(directory, cache)).toBe('');
  expect(fs.statSync(verdictIn(cache)).ino, 'the verdict is recalled').toBe(written);

  const swap = (from, to) => (text) => text.replace(from, to);
  for (const [file, change, code] of [
    ['tenon.yaml', swap('1', 'x'), 'type-mismatch'],
    ['schemas/in.yaml', swap('integer', 'boolean'), 'type-mismatch'],
    ['workflows/w.yaml', swap('tool: a', 'tool: b'), 'unknown-reference'],
    ['workflows/note.md', swap('.id', '.di'), 'unknown-field'],
    ['workflows/deep/new.yaml', () => '{}', 'missing-key'],
    ['tools/a.yaml', undefined, 'unknown-reference'],
    ['tools/b.js', swap('1', '2'), 'hash-drift'],
    ['tools/b.ts', () => 'export default 2;', 'hash-drift'],
    ['tools/data.txt', swap('one', 'two'), 'hash-drift'],
    ['node_modules/dep/index.js', swap('1', '2'), 'hash-drift'],
    ['tools/node_modules/dep/index.js', () => 'module.exports = 2;', 'hash-drift'],
    ['tenon.lock', undefined, 'hash-drift'],
  ]) {
    const path = join(directory, file);
    const before = fs.existsSync(path) ? { text: fs.readFileSync(path, 'utf8'), ...fs.statSync(path) } : undefined;
    if (change) write(directory, { [file]: change(before?.text) });
    else fs.rmSync(path);
    if (change && before) fs.utimesSync(path, before.atimeMs / 1000, before.mtimeMs / 1000);
    expect((await codesIn(directory, cache)).split(','), file).toContain(code);

    if (before) fs.writeFileSync(path, before.text);
    else fs.rmSync(join(directory, file.replace(/(deep|node_modules)\/.*/, '$1')), { recursive: true });
    for (const [entry, bytes] of passing) fs.writeFileSync(entry, bytes);
  }
  expect(await codesIn(directory, cache)).toBe('');
  expect(fs.readFileSync(verdictIn(cache))).toEqual(passing.find(([path]) => path === verdictIn(cache))[1]);
});

test('an edit is checked without the rest of the catalog, and `run` follows it', async () => {
  const workflow = (value) => ({ 'workflows/w.yaml': `steps: [{ id: a, value: ${value} }]` });
  const [directory, cache] = [catalog(workflow(1)), folder()];
  const run = async () =>
    (await tenonProcess(directory, ['run', 'w', '--json'], { env: { XDG_CACHE_HOME: cache } })).json;
  const stamp = (ending) => fs.statSync(entriesIn(cache).find((path) => path.endsWith(ending))).mtimeMs;
  expect((await run()).output).toBe(1);
  const [values, verdict] = [stamp('.values'), stamp('.result')];
  expect((await run()).output).toBe(1);
  expect(stamp('.result'), 'nothing is compiled for the second run').toBe(verdict);

  write(directory, workflow(2));
  expect(await codesIn(directory, cache)).toBe('');
  expect(stamp('.values'), 'a whole compilation would have stored the new file').toBe(values);
  expect((await run()).output).toBe(2);
});

test('a damaged or unusable cache is a miss', async () => {
  const [directory, cache] = [catalog(INVALID), folder()];
  await codesIn(directory, cache);
  for (const damage of [
    (text) => text.slice(0, text.length / 2),
    (text) => text.replace('"ok":false', '"ok":true').replace('"tool":"missing"', '"value":1'),
    () => '',
  ]) {
    for (const entry of entriesIn(cache)) fs.writeFileSync(entry, damage(fs.readFileSync(entry, 'utf8')));
    expect(await codesIn(directory, cache)).toBe('unknown-reference');
  }
  expect(await codesIn(directory, join(folder({ file: '' }), 'file'))).toBe('unknown-reference');

  fs.chmodSync(join(cache, 'tenon/compile'), 0o500);
  write(directory, { 'workflows/w.yaml': '{}' });
  expect(await codesIn(directory, cache)).toBe('missing-key');
  fs.chmodSync(join(cache, 'tenon/compile'), 0o700);
});

describe('a cache that says a wrong catalog is right', () => {
  async function prepared() {
    const [repository, cache] = [folder(), folder()];
    const directory = write(join(repository, 'catalog'), { 'tenon.yaml': '', ...INVALID });
    git(repository, 'init');
    await codesIn(directory, cache);
    makePass(cache);
    expect(await codesIn(directory, cache), "the user's own cache is believed").toBe('');
    return { repository, directory, cache };
  }

  test('is ignored inside the repository, through a link too', async () => {
    const { repository, directory, cache } = await prepared();
    const [inside, link] = [join(repository, '.cache'), join(folder(), 'link')];
    fs.renameSync(cache, inside);
    fs.symlinkSync(inside, link);
    for (const path of [inside, link]) expect(await codesIn(directory, path)).toBe('unknown-reference');
  });

  test('is ignored if others can write to it, or another build wrote it', async () => {
    const { directory, cache } = await prepared();
    fs.chmodSync(join(cache, 'tenon/compile'), 0o777);
    expect(await codesIn(directory, cache)).toBe('unknown-reference');
    fs.chmodSync(join(cache, 'tenon/compile'), 0o700);
    fs.writeFileSync(verdictIn(cache), `0${fs.readFileSync(verdictIn(cache), 'utf8')}`);
    expect(await codesIn(directory, cache)).toBe('unknown-reference');
  });
});
