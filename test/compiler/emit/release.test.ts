import { chmodSync, cpSync, mkdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { catalog, folder, node, tenonProcess, write } from '../../support/command.ts';
import { hashesBelow, lockAndBuild, npmPackage } from '../../support/release.ts';

const BINARY = Buffer.from([0xef, 0xbb, 0xbf, 0, 13, 10, 255]);
const handler = (name, source, extension = 'ts') => ({
  [`tools/${name}.yaml`]: `handler: ./${name}.${extension}\neffect: read\n`,
  [`tools/${name}.${extension}`]: source,
});

const SOURCES = {
  'tenon.yaml': 'vars:\n  Z: 1\n  ä: 2\n  i: 3\n',
  ...handler(
    'mixed',
    `import left from 'left';
import right, { count } from 'right';
import compiled from 'compiled';
import { basename } from 'node:path';
import data from './data.json' with { type: 'json' };
class Shape { size?: number }
export default () => ({
  left: left(), right, count: count(), compiled, data, base: basename('a/b'),
  fields: Object.keys(new Shape()), name: Shape.name, text: \`a
b\`,
});
`,
  ),
  ...handler('nodelike', "import compiled from 'compiled';\nexport default () => compiled.default;\n", 'mjs'),
  ...handler('common', "const { join } = require('path');\nmodule.exports = () => join('a', 'b');\n", 'js'),
  ...handler('awaits', 'const value = await Promise.resolve(7);\nexport default () => value;\n'),
  ...handler('throws', "import { fail } from './größe/fail.ts';\n\nexport default () => [fail()];\n"),
  ...handler('unloadable', "import { absent } from 'node:absent';\nexport default () => absent;\n"),
  'tools/größe/fail.ts': "export function fail(): never {\n  throw new Error('no luck');\n}\n",
  'tools/data.json': '{ "n": 1 }\n',
  'tools/script.yaml': 'command: [./script.sh]\neffect: read\nfiles: [../assets]\n',
  'tools/script.sh': '#!/bin/sh\necho \'"hello"\'\n',
  'assets/image.bin': BINARY,
  'assets/helper': '#!/bin/sh\n',
  'assets/notes.txt': 'a\nb\n',
  'workflows/all.yaml': `steps:\n${['mixed', 'nodelike', 'common', 'awaits', 'script'].map((id) => `  - id: ${id}\n    tool: ${id}\n`).join('')}result:\n${['mixed', 'nodelike', 'common', 'awaits', 'script'].map((id) => `  ${id}: \${{ steps.${id} }}\n`).join('')}`,
};

const PACKAGES = {
  left: [
    {
      'index.js':
        "const shared = require('shared');\nconst load = (name) => require('./locale/' + name + '.js');\ntry { require('optional') } catch {}\nmodule.exports = () => [shared.next(), load('de'), typeof __dirname];\n//# sourceMappingURL=index.js.map\n",
      'locale/de.js': "module.exports = 'de';\n",
    },
  ],
  right: [
    {
      'index.js':
        "import compiled from 'compiled';\nimport shared from 'shared';\nexport default compiled.default;\nexport const count = shared.next;\n",
    },
    { type: 'module', sideEffects: false },
  ],
  compiled: [{ 'index.js': "exports.__esModule = true;\nexports.default = 'default';\n" }],
  shared: [{ 'index.js': '/*! shared, MIT */\nlet n = 0;\nexports.next = () => ++n;\n' }],
};
const install = (name, at) => npmPackage(`${at}/${name}`, ...PACKAGES[name]);
const installAll = (at) => Object.assign({}, ...Object.keys(PACKAGES).map((name) => install(name, at)));
const below = (prefix, files, change = (content) => content) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${prefix}/${path}`, change(content)]));

function link(root, path, target) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  symlinkSync(join(root, target), join(root, path));
}

let plain;
beforeAll(async () => {
  plain = catalog({ ...SOURCES, ...installAll('node_modules') });
  await lockAndBuild(plain);
});

describe('the same bytes', () => {
  async function expectSame(directory, env = {}) {
    await lockAndBuild(directory, [], { env, run: tenonProcess });
    expect(readFileSync(join(directory, 'tenon.lock'), 'utf8')).toBe(readFileSync(join(plain, 'tenon.lock'), 'utf8'));
    expect(hashesBelow(join(directory, 'dist'))).toEqual(hashesBelow(join(plain, 'dist')));
  }

  test('from another path, time zone and locale, with CRLF and a BOM', async () => {
    const windows = (content) => (typeof content === 'string' ? `\uFEFF${content.replaceAll('\n', '\r\n')}` : content);
    const root = folder(below('a b/ünï', { ...SOURCES, ...installAll('node_modules') }, windows));
    await expectSame(join(root, 'a b/ünï'), { TZ: 'Pacific/Kiritimati', LC_ALL: 'tr_TR.UTF-8' });
  });

  test.each(['commonjs', 'module'])('below a tsconfig.json and a package.json of type %s', async (type) => {
    const compilerOptions = { useDefineForClassFields: false, baseUrl: '.', paths: { left: ['./decoy.js'] } };
    const parent = {
      'package.json': { type, sideEffects: false },
      'tsconfig.json': { compilerOptions },
      'decoy.js': '',
    };
    await expectSame(join(folder({ ...parent, ...installAll('node_modules'), ...below('app', SOURCES) }), 'app'));
  });

  test('with nested copies of packages, and a source map beside one', async () => {
    const map = { version: 3, sources: ['elsewhere.ts'], names: [], mappings: 'AAAA;AACA' };
    await expectSame(
      catalog({
        ...SOURCES,
        ...install('left', 'node_modules'),
        ...install('right', 'node_modules'),
        ...install('compiled', 'node_modules'),
        ...install('shared', 'node_modules/left/node_modules'),
        ...install('shared', 'node_modules/right/node_modules'),
        ...install('compiled', 'node_modules/right/node_modules'),
        'node_modules/left/index.js.map': map,
      }),
    );
  });

  test('with linked packages', async () => {
    const root = folder({ ...below('app', SOURCES), ...installAll('store') });
    for (const name of ['left', 'right', 'compiled']) link(root, `app/node_modules/${name}`, `store/${name}`);
    for (const name of ['shared', 'compiled']) link(root, `store/node_modules/${name}`, `store/${name}`);
    await expectSame(join(root, 'app'));
  });

  test('whatever the mode of the sources', async () => {
    const directory = catalog({ ...SOURCES, ...installAll('node_modules') });
    chmodSync(join(directory, 'assets/notes.txt'), 0o755);
    await expectSame(directory);
    const executable = (path) => (statSync(join(directory, 'dist/files', path)).mode & 0o100) !== 0;
    expect(['tools/script.sh', 'assets/helper', 'assets/notes.txt'].map(executable)).toEqual([true, true, false]);
  });
});

describe('a release in an empty folder', () => {
  let release;
  const run = (...args) => node(release, ['runtime.mjs', 'run', ...args, '--json']);
  beforeAll(() => {
    release = folder();
    cpSync(join(plain, 'dist'), release, { recursive: true });
  });

  test('runs each kind of module as its author meant', async () => {
    expect((await run('all')).json.output).toEqual({
      mixed: {
        left: [1, 'de', 'string'],
        right: 'default',
        count: 2,
        compiled: 'default',
        data: { n: 1 },
        base: 'b',
        fields: ['size'],
        name: 'Shape',
        text: 'a\nb',
      },
      nodelike: 'default',
      common: join('a', 'b'),
      awaits: 7,
      script: 'hello',
    });
  });

  test("a handler's error names its source file and line", async () => {
    const { stdout, stderr } = await run('throws', '--kind', 'tool');
    expect(stdout + stderr).toContain('tools/größe/fail.ts:2:9');
  });

  test('a module that Node lacks fails only the handler that imports it', async () => {
    expect((await run('unloadable', '--kind', 'tool')).json.error.message).toContain('node:absent');
  });

  test('holds binary files untouched, licences, and no path of the machine', () => {
    expect(readFileSync(join(release, 'files/assets/image.bin'))).toEqual(BINARY);
    const bundle = readFileSync(join(release, 'runtime.mjs'), 'utf8');
    expect(bundle).toContain('shared, MIT');
    expect(bundle + Buffer.from(bundle.split(',').at(-1), 'base64')).not.toContain(plain.slice(-11));
    const { 'manifest.json': _, ...files } = hashesBelow(join(plain, 'dist'));
    expect(JSON.parse(readFileSync(join(release, 'manifest.json'), 'utf8')).files).toEqual(files);
  });
});

test('copies of one version that differ stay apart', async () => {
  const directory = catalog({
    ...handler('t', "import a from 'a';\nimport b from 'b';\nexport default () => [a, b];\n"),
    ...npmPackage('node_modules/a', { 'index.js': "module.exports = require('middle')" }),
    ...npmPackage('node_modules/b', { 'index.js': "module.exports = require('middle')" }),
    ...npmPackage('node_modules/middle', { 'index.js': "module.exports = require('end')" }),
    ...npmPackage('node_modules/end', { 'index.js': "module.exports = 'plain'" }),
    ...npmPackage('node_modules/b/node_modules/middle', { 'index.js': "module.exports = require('end')" }),
    ...npmPackage('node_modules/b/node_modules/end', { 'index.js': "module.exports = 'patched'" }),
  });
  await lockAndBuild(directory);
  const { json } = await node(directory, ['dist/runtime.mjs', 'run', 't', '--kind', 'tool', '--json']);
  expect(json.output).toEqual(['plain', 'patched']);
});

test('the id follows content: not comments in YAML, a moved definition or the platform', async () => {
  const workflow = 'steps:\n  - id: a\n    value: 1\n';
  const idOf = async (files, ...args) => (await lockAndBuild(catalog(files), args)).release;
  const id = await idOf({ 'workflows/w.yaml': workflow });
  expect(await idOf({ 'workflows/sub/w.yml': `# note\n${workflow}` }, '--platform', 'win32-arm64')).toBe(id);
  expect(await idOf({ 'workflows/w.yaml': workflow.replace('1', '2') })).not.toBe(id);

  const directory = catalog({ 'tools/t.yaml': { command: ['cat', './t.json'] }, 'tools/t.json': '1' });
  const before = await lockAndBuild(directory);
  expect((await lockAndBuild(write(directory, { 'tools/t.json': '2' }))).release).not.toBe(before.release);
});
