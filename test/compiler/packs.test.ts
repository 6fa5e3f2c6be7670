import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { compile, IncrementalCache } from '../../src/compiler/compile.ts';
import { WatchedFolder } from '../../src/editor/server/watched-folder.ts';
import { catalog, findings, folder, git, node, tenon, write } from '../support/command.ts';
import { hashesBelow, lockAndBuild, npmPackage } from '../support/release.ts';

const AT = 'node_modules/@acme/kit';
const HTTP = 'http: { url: "https://example.com/" }\n';
const KIT = {
  'tenon.yaml': `vars: { greeting: Hello, mark: "!" }
environments: { staging: { mark: "?" } }
policies: [{ name: polite, tools: "*", if: input.name == "nobody", then: deny }]
`,
  'tools/greet.yaml': `description: { file: ./greet.md }
effect: read
input: { $ref: ../schemas/person.yaml }
output: { type: string }
handler: ./greet.ts
files: [./tail.bin]
`,
  'tools/greet.md': 'Greets.',
  'tools/tail.bin': Buffer.from([0, 255, 7]),
  'tools/greet.ts': `import { readFileSync, writeFileSync } from 'node:fs';
import shout from 'shout';
import { comma } from '../lib/comma.ts';
if (process.env.MARK_FILE) writeFileSync(process.env.MARK_FILE, '');
export default ({ name }, ctx) => comma + shout(name) + readFileSync(ctx.file('./tail.bin'))[2];`,
  'lib/comma.ts': 'export const comma = ", ";',
  'schemas/person.yaml': 'type: object\nrequired: [name]\nproperties: { name: { type: string } }\n',
  'workflows/welcome.yaml': `input: { $ref: ../schemas/person.yaml }
steps:
  - id: greet
    tool: greet
    with:
      name: \${{ input.name }}
result: \${{ vars.greeting + steps.greet + vars.mark }}
`,
  'workflows/welcome.test.yaml': '- { name: of the pack alone, expect: { status: failed }, nonsense: 1 }\n',
  'README.md': 'Not used.',
};
const OURS = {
  'tenon.yaml': 'packs: ["@acme/kit"]\nvars: { greeting: Hi }\nenvironments: { staging: {} }\n',
  '.gitignore': 'node_modules\ndist\n.tenon\n',
  'tools/ping.yaml': HTTP,
  'workflows/main.yaml':
    'steps:\n  - { id: one, workflow: welcome, with: { name: ada } }\n  - { id: two, enabled: false, tool: ping }\nresult: ${{ steps.one }}\n',
};
const kit = (at = AT, files = {}, version = '1.0.0') =>
  npmPackage(at, { ...KIT, ...files }, { name: '@acme/kit', version });
const shout = (at = 'node_modules/shout') => npmPackage(at, { 'index.js': 'module.exports = (s) => s.toUpperCase();' });
const installed = (files = {}) => catalog({ ...OURS, ...kit(), ...shout(), ...files });
const commit = (directory) => [['init'], ['add', '-A'], ['commit', '-m', 'x']].map((args) => git(directory, ...args));

test('a pack joins with its origin, its defaults and its policies, and is not run by loading', async () => {
  const here = installed();
  const env = { MARK_FILE: join(here, 'ran') };
  expect(await findings(here)).toMatchObject([{ code: 'hash-drift' }]);
  await lockAndBuild(here, [], { env });
  const [list, text, described, unused, tested] = await Promise.all(
    [['list', '--json'], ['list'], ['describe', 'tool', 'greet'], ['audit', 'unused', '--json'], ['test']].map((args) =>
      tenon(here, args, { env }),
    ),
  );
  expect(existsSync(env.MARK_FILE)).toBe(false);
  expect(list.json.map(({ name, pack }) => [name, pack])).toEqual([
    ['greet', '@acme/kit@1.0.0'],
    ['ping', undefined],
    ['main', undefined],
    ['welcome', '@acme/kit@1.0.0'],
  ]);
  expect(text.stdout).toMatch(/greet +active +@acme\/kit@1\.0\.0 +Greets/);
  expect(described.stdout).toMatch(/from the pack @acme\/kit@1\.0\.0[\s\S]*@acme\/kit:polite +deny/);
  expect(unused.stdout + tested.stdout).not.toMatch(/greet|of the pack alone/);
  expect(readFileSync(join(here, 'tenon.lock'), 'utf8').match(/^\S+(?= sha256)/gm)).toEqual([
    'npm:shout@1.0.0',
    'pack:@acme/kit@1.0.0',
  ]);

  const run = async (...args) => (await node(here, ['dist/runtime.mjs', 'run', ...args, '--json'])).json;
  expect((await run('main')).output).toBe('Hi, ADA7!');
  expect((await run('main', '--env', 'staging')).output).toBe('Hi, ADA7?');
  expect((await run('welcome', '--input', '{"name":"nobody"}')).error.code).toBe('denied');
  expect((await tenon(here, ['describe', 'tool', 'ping'])).stdout).not.toContain('polite');
});

test('a change to anything that is used of a pack is one hash-drift, past the cache', async () => {
  const here = installed();
  await tenon(here, ['lock']);
  write(here, {
    [`${AT}/README.md`]: 'Other.',
    [`${AT}/tools/greet.yaml`]: `\uFEFF${KIT['tools/greet.yaml'].replaceAll('\n', '\r\n')}`,
  });
  for (const file of ['tenon.yaml', 'schemas/person.yaml', 'tools/greet.md', 'lib/comma.ts', 'tools/tail.bin']) {
    expect(await findings(here)).toEqual([]);
    write(here, { [`${AT}/${file}`]: `${KIT[file]}\n` });
    expect(await findings(here)).toMatchObject([
      { code: 'hash-drift', file: 'tenon.yaml', message: expect.stringContaining(`It differs in ${file}.`) },
    ]);
    write(here, { [`${AT}/${file}`]: KIT[file] });
  }
  const record = readFileSync(join(here, 'tenon.packs.json'), 'utf8');
  write(here, { 'tenon.packs.json': record.replace('Greets.', 'Forged.') });
  expect(await findings(here)).toMatchObject([{ code: 'hash-drift', message: expect.stringContaining('greet.md') }]);
  write(here, { 'tenon.packs.json': record, [`${AT}/tools/new.yaml`]: HTTP.replace('}', ', method: FETCH }') });
  expect(await findings(here)).toContainEqual(
    expect.objectContaining({ code: 'invalid-value', file: `${AT}/tools/new.yaml`, pack: '@acme/kit@1.0.0' }),
  );
});

test('the release is the same whether the pack is nested, hoisted or linked', async () => {
  const link = (target, path) => {
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(target, path);
  };
  const hoisted = folder({ ...kit(), ...shout(`${AT}/node_modules/shout`) });
  const store = folder({ ...kit('store/kit'), ...shout('store/node_modules/shout') });
  const linked = catalog(OURS);
  link(join(store, 'store/kit'), join(linked, AT));
  const places = [installed(), write(join(hoisted, 'apps/one'), OURS), linked];
  const built = await Promise.all(places.map((place) => lockAndBuild(place)));
  expect(new Set(built.map(({ release }) => release)).size).toBe(1);
  expect(new Set(places.map((place) => readFileSync(join(place, 'tenon.packs.json'), 'utf8'))).size).toBe(1);
});

test('an upgrade is diffed in full, and the old version still builds, though it is no longer installed', async () => {
  const here = installed();
  const before = await lockAndBuild(here);
  commit(here);
  const diff = async (...args) => await tenon(here, ['diff', 'HEAD', '--json', ...args]);
  expect((await diff()).json).toMatchObject({ changes: [], notes: [] });

  const person = KIT['schemas/person.yaml'].replace('string', 'string, minLength: 2');
  write(here, kit(AT, { 'schemas/person.yaml': person, 'lib/comma.ts': 'export const comma = "; ";' }, '2.0.0'));
  expect(await findings(here)).toMatchObject([
    { message: expect.stringContaining('has pack:@acme/kit@1.0.0 instead') },
  ]);
  await tenon(here, ['lock']);
  const { changes, affected } = (await diff()).json;
  expect(changes).toMatchObject([
    { kind: 'pack', name: '@acme/kit', details: [{ field: 'version', before: '1.0.0', after: '2.0.0' }, {}] },
    { name: 'welcome', breaking: true, pack: '@acme/kit@2.0.0' },
    {
      name: 'greet',
      breaking: true,
      details: expect.arrayContaining([expect.objectContaining({ field: `code ${AT}/lib/comma.ts` })]),
    },
  ]);
  expect(affected).toContainEqual(expect.objectContaining({ name: 'main' }));
  rmSync(join(here, AT), { recursive: true });
  expect((await tenon(here, ['build', '--ref', 'HEAD', '--json'])).json.release).toBe(before.release);

  write(here, kit());
  git(here, 'rm', '-f', 'tenon.packs.json');
  git(here, 'commit', '-m', 'without the record');
  const blind = await diff('--fail-on', 'breaking');
  expect([blind.code, blind.json.changes[0]]).toMatchObject([1, { kind: 'pack', breaking: true }]);
  expect((await tenon(here, ['build', '--ref', 'HEAD', '--json'])).json.diagnostics).toMatchObject([
    { code: 'invalid-pack' },
  ]);
});

test('a folder beside the catalog is a pack too, and opens nothing else there', async () => {
  const top = folder({ ...kit('common'), ...shout(), 'other/tenon.yaml': '', 'other/note.md': 'Private.' });
  const here = write(join(top, 'app'), { ...OURS, 'tenon.yaml': 'packs: [../common]\n' });
  const { release } = await lockAndBuild(here);
  expect((await node(here, ['dist/runtime.mjs', 'run', 'main', '--json'])).json.output).toBe('Hello, ADA7!');
  commit(here);
  expect((await tenon(here, ['build', '--ref', 'HEAD', '--json'])).json.release).toBe(release);
  write(here, { 'tools/ping.yaml': `${HTTP}description: { file: ../@parent/other/note.md }\n` });
  expect(await findings(here)).toMatchObject([{ code: 'invalid-path' }]);
});

test('a clash names both, triggers are ours to decide, and migrate leaves the pack alone', async () => {
  const nightly = 'triggers: [{ cron: "0 3 * * *" }]\nsteps: [{ id: one, tool: old }]\n';
  const here = catalog({
    'tenon.yaml': 'packs: [{ from: ./vendor, triggers: { night: true, day: false } }]\n',
    'vendor/tenon.yaml': '',
    'vendor/tools/old.yaml': `${HTTP}deprecated: { use: new, allow: [night, day] }\n`,
    'vendor/tools/new.yaml': HTTP,
    'vendor/workflows/night.yaml': nightly,
    'vendor/workflows/day.yaml': nightly,
    'workflows/main.yaml': 'steps: [{ id: one, tool: old }]\n',
  });
  const before = hashesBelow(join(here, 'vendor'));
  expect((await tenon(here, ['migrate', 'old', 'new', '--json'])).json).toMatchObject({
    changes: [{ path: 'workflows/main.yaml' }],
    callers: [{ name: 'main' }],
  });
  expect(hashesBelow(join(here, 'vendor'))).toEqual(before);
  const triggersOf = async (name) => (await tenon(here, ['describe', 'workflow', name, '--json'])).json.triggers.length;
  expect([await triggersOf('night'), await triggersOf('day')]).toEqual([1, 0]);

  await tenon(here, ['lock']);
  expect(existsSync(join(here, 'tenon.packs.json'))).toBe(false);
  cpSync(join(here, 'vendor/tools/new.yaml'), join(here, 'tools/New.yaml'));
  expect((await findings(here)).filter(({ severity }) => severity === 'error')).toMatchObject([
    {
      code: 'duplicate-name',
      message: expect.stringMatching(/pack \.\/vendor, in vendor\/tools\/new\.yaml.*tools\/New\.yaml/),
    },
  ]);
});

test("the editor's watched tree and kept work see a hoisted pack come and change", async () => {
  const top = folder(shout());
  const here = write(join(top, 'app'), OURS);
  const [memory, disk] = [new IncrementalCache(), new WatchedFolder(here, () => {}, console.error)];
  const codes = async () =>
    (await compile(disk.tree, { cache: memory, lock: false })).diagnostics.map(({ code }) => code);
  expect(await codes()).toEqual(['invalid-pack']);
  write(top, kit());
  await expect.poll(codes, { timeout: 20_000 }).toEqual([]);
  write(top, { [`${AT}/lib/comma.ts`]: 'export const other = 1;' });
  await expect.poll(codes, { timeout: 20_000 }).toEqual(['unresolved-import']);
  disk.clear();
});

test("a catalog chooses the fallbacks of a pack's models, and gives the prices that the pack's budgets need", async () => {
  const model = { provider: 'openai-compatible', model: 'm', url: 'http://localhost/' };
  const messages = async (ours) => {
    const directory = catalog({
      'tenon.yaml': { packs: ['@acme/kit'], models: { default: ours } },
      [`${AT}/package.json`]: { name: '@acme/kit', version: '1.0.0' },
      [`${AT}/tenon.yaml`]: { models: { default: { ...model, fallback: 'backup' }, backup: model } },
      [`${AT}/agents/ask.yaml`]: { prompt: 'Hello.', max_cost: 1 },
    });
    return (await findings(directory)).flatMap(({ code, file }) => (code === 'hash-drift' ? [] : `${code} ${file}`));
  };
  expect(await messages({ ...model, price: { input: 1, output: 2 } })).toEqual([]);
  expect(await messages(model)).toEqual(['missing-price tenon.yaml']);
});
