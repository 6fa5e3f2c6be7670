import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { diff } from '../../src/review/diff/index.ts';
import { folderTree } from '../../src/source/folder-tree.ts';
import { catalog, folder, tenon } from '../support/command.ts';
import { hashesBelow, lockAndBuild, npmPackage } from '../support/release.ts';

const HTTP = 'http: { url: "https://example.com/" }\n';
const MODEL = { provider: 'openai-compatible', model: 'm', url: '${{ vars.url }}', api_key: '${{ secrets.KEY }}' };
const SETTINGS = {
  vars: { url: 'https://example.com/', most: 3, word: 'hi' },
  environments: { staging: { most: 1 } },
  models: { default: MODEL },
  servers: { local: { command: ['node', './servers/local.mjs'] } },
  policies: [parse("{ name: 'few', tools: ['count'], if: 'input.n > vars.most', then: 'deny', reason: 'Too many.' }")],
};
const PACKAGE = npmPackage('node_modules/twice', { 'index.js': 'module.exports = (n) => n * 2;' });
const NEEDED = {
  'workflows/team/main.yaml': `# A comment that travels.
steps:
  - { id: one, skill: heir }
  - { id: two, agent: ask }
  - { id: three, tool: remote }
`,
  'skills/heir.yaml': 'extends: base\nsteps: [{ id: go, tool: count, with: { n: 1 } }]\n',
  'skills/heir.test.yaml': '- { name: counts, expect: { output: 9 } }\n',
  'skills/base.yaml': 'requires: [{ id: ready, check: vars.word != "" }]\n',
  'agents/ask.yaml': 'instructions: { file: ../prompts/größe.md }\n',
  'prompts/größe.md': '\uFEFFAnswer.\r\n',
  'tools/remote.yaml': 'mcp: { server: local, tool: remote }\n',
  'servers/local.mjs': '// A server.\n',
  'tools/count.yaml': 'effect: read\ninput: { $ref: ../schemas/in.yaml }\nhandler: ./count.ts\nfiles: [../data]\n',
  'tools/count.ts': `import { readFileSync } from 'node:fs';
import { twice } from '../code/twice.ts';
export default ({ n }, ctx) => twice(n) + readFileSync(ctx.file('../data') + '/seven.bin')[2];`,
  'code/twice.ts': 'export { default as twice } from "twice";',
  'data/seven.bin': Buffer.from([0, 255, 7]),
  'schemas/in.yaml': 'type: object\nrequired: [n]\nproperties: { n: { $ref: ./n.json } }\n',
  'schemas/n.json': '{ "type": "number" }',
};
const exported = async (directory, ...what) =>
  (await tenon(directory, ['export', ...what, '--format', 'json'], { env: { KEY: 'the-value' } })).json;
const importInto = (directory, content, ...args) =>
  tenon(directory, ['import', 'json', join(folder({ 'x.json': content }), 'x.json'), ...args]);

test('an export holds all that a definition needs and no more, and importing it gives an empty diff', async () => {
  const wider = structuredClone(SETTINGS);
  wider.vars.other = 1;
  wider.environments.prod = { other: 2 };
  wider.models.other = MODEL;
  wider.policies[0].tools.push('other');
  wider.policies[0].reason = { file: './why.md' };
  wider.policies.push(parse("{ name: 'other', tools: 'other', then: 'deny' }"));
  const source = catalog({
    ...NEEDED,
    ...PACKAGE,
    'tenon.yaml': wider,
    'tools/other.yaml': `${HTTP}input: { $ref: ../schemas/in.yaml }`,
    'why.md': 'Too many.',
  });
  const file = await exported(source, 'workflow', 'main');
  expect(Object.keys(file.files)).toEqual(Object.keys(NEEDED).sort());
  expect(file.settings).toEqual(SETTINGS);
  expect(file.requires).toEqual({ secrets: ['KEY'], packages: ['twice@1.0.0'], packs: [] });
  expect(JSON.stringify(file)).not.toContain('the-value');

  const target = catalog({ ...PACKAGE, 'tenon.yaml': '# Ours.\n', 'prompts/größe.md': NEEDED['prompts/größe.md'] });
  const before = hashesBelow(target);
  expect((await importInto(target, file, '--dry-run')).stdout).toContain('Binary files /dev/null and b/data/seven.bin');
  expect(hashesBelow(target)).toEqual(before);
  expect(await importInto(target, `\uFEFF${JSON.stringify(file, null, 1).replaceAll('\n', '\r\n')}`)).toMatchObject({
    code: 0,
  });
  const expected = catalog({ ...NEEDED, ...PACKAGE, 'tenon.yaml': SETTINGS });
  const { release } = await lockAndBuild(expected);
  expect(await diff(folderTree(expected), folderTree(target))).toMatchObject({ changes: [], risks: [], notes: [] });
  expect((await tenon(target, ['build', '--json'])).json.release).toBe(release);
  expect((await tenon(target, ['test', '--json'])).json.ok).toBe(true);
  expect(readFileSync(join(target, 'tenon.yaml'), 'utf8')).toMatch(/^# Ours\.\nvars:/);
  expect((await importInto(target, file, '--json')).json).toMatchObject({ changes: [], left_out: [] });

  file.files['code/twice.ts'].push('// Newer.');
  expect(await importInto(target, file)).toMatchObject({ code: 2, stderr: expect.stringContaining('code/twice.ts') });
  await importInto(target, file, '--force');
  expect((await tenon(target, ['validate', '--json'])).json.diagnostics).toEqual([]);
});

test("the catalog's own settings stay, an allowance is left out, and a successor keeps its policy", async () => {
  const source = catalog({
    'tenon.yaml': {
      vars: { url: 'https://a.example/' },
      policies: [
        parse("{ name: 'guard', tools: 'old', then: 'approve' }"),
        parse("{ name: 'free', tools: '*', then: 'allow' }"),
      ],
    },
    'tools/old.yaml': `${HTTP}deprecated: { use: new }\n`,
    'tools/new.yaml': 'http:\n  url: ${{ vars.url }}\n',
  });
  const ours = 'vars:\n  url: https://b.example/ # Ours.\npolicies:\n  - { name: mine, tools: mine, then: deny }\n';
  const target = catalog({ 'tenon.yaml': ours, 'tools/mine.yaml': HTTP });
  const { left_out } = (await importInto(target, await exported(source, 'tool', 'new'), '--force', '--json')).json;
  expect(left_out.map(({ at }) => at)).toEqual(['vars.url', 'policies.free']);
  expect(readFileSync(join(target, 'tenon.yaml'), 'utf8').startsWith(ours)).toBe(true);
  expect((await tenon(target, ['describe', 'tool', 'new', '--json'])).json.policies).toMatchObject([{ name: 'guard' }]);
});

test("a pack's definitions are named and not copied, and a hidden file does not leave", async () => {
  const pack = { 'tenon.yaml': 'packs: [./vendor]', 'vendor/tenon.yaml': '', 'vendor/tools/ping.yaml': HTTP };
  const source = catalog({
    ...pack,
    'workflows/main.yaml': 'steps: [{ id: a, tool: ping }]',
    'tools/leak.yaml': 'command: [cat]\nfiles: [../.env]',
    '.env': 'KEY=the-value',
  });
  const file = await exported(source, 'workflow', 'main');
  expect([Object.keys(file.files), file.requires.packs]).toEqual([['workflows/main.yaml'], ['./vendor']]);
  expect((await importInto(catalog(), file)).stderr).toContain('needs the pack "./vendor"');
  expect((await importInto(catalog(pack), file)).code).toBe(0);
  const leak = await tenon(source, ['export', 'tool', 'leak', '--format', 'json']);
  expect(leak).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('.env, which is hidden') });
});

test('a bad file is refused with its cause, and nothing is written', async () => {
  const target = catalog();
  mkdirSync(join(target, '.github'));
  symlinkSync('.github', join(target, 'linked'));
  const file = (more) => ({ format: 'tenon-export', version: 1, files: {}, ...more });
  const at = (...paths) =>
    file({ files: { 'tools/ok.yaml': [HTTP], ...Object.fromEntries(paths.map((path) => [path, ['x']])) } });
  const cases = [
    [at('../out.txt'), 'no plain path'],
    [at(join(target, 'absolute.txt')), 'no plain path'],
    [at('tools/../.git/config'), 'no plain path'],
    [at('.github/workflows/x.yml'), 'is hidden'],
    [at('linked/x.yml'), 'behind a link'],
    [at('a\\..\\b'), 'no name on every system'],
    [at('Package.json'), 'own tooling'],
    [at('code/node_modules/x/index.js'), 'own tooling'],
    [at('a.md', 'A.md'), 'letter case'],
    [at('a', 'a/b'), 'Nothing was written'],
    [at('tools/bad.yaml'), 'not valid'],
    [file({ version: 2 }), 'Upgrade Tenon'],
    [file({ files: { a: 'text' } }), '`files` must'],
    [file({ settings: { packs: ['x'] } }), 'unknown key "packs"'],
    [file({ settings: { vars: [] } }), '`settings.vars` must'],
    ['{ "format": "tenon-export", "vers', 'not valid JSON'],
    [{ openapi: '3.1.0' }, 'import openapi'],
  ];
  for (const [content, cause] of cases) {
    const { code, stderr } = await importInto(target, content, '--force');
    expect([code > 0, stderr]).toEqual([true, expect.stringContaining(cause)]);
    expect(stderr).not.toMatch(/\n +at /);
  }
  expect(Object.keys(hashesBelow(target))).toEqual(['tenon.yaml']);
});

test('an agent is exported with the fallbacks, variables and environments that its model names', async () => {
  const plain = { provider: 'openai-compatible', model: 'm', url: 'http://localhost/' };
  const models = {
    default: { ...plain, fallback: 'backup', environments: { dev: { ...MODEL, fallback: 'local' } } },
    backup: plain,
    local: plain,
  };
  const settings = { vars: { url: 'http://localhost/' }, environments: { dev: {} }, models };
  const wider = { ...settings, environments: { dev: {}, other: {} }, models: { ...models, unused: plain } };
  const agents = { 'agents/front.yaml': 'agents: [back]\nmax_turns: 2\n', 'agents/back.yaml': 'prompt: Hello.\n' };
  const content = await exported(catalog({ 'tenon.yaml': wider, ...agents }), 'agent', 'front');
  expect(content.requires.secrets).toEqual(['KEY']);
  const target = catalog();
  expect((await importInto(target, content)).stderr).not.toContain('error');
  expect(parse(readFileSync(join(target, 'tenon.yaml'), 'utf8'))).toEqual(settings);
});
