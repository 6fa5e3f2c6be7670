import { expect, test } from 'vitest';
import { tenon } from '../../support/command.ts';
import { npmPackage } from '../../support/release.ts';
import { commit, edit, object, reportOf, repository, shown, tool } from './support.ts';

const named = (list) => list.map(({ kind, name }) => `${kind} ${name}`);

test('layout, order, defaults and moves are no change', async () => {
  const code = {
    'run.ts': "import { n } from './n.ts';\nexport default () => n;\n",
    'n.ts': 'export const n = 1;\n',
    'x.py': 'pass\n',
  };
  const inFolder = (prefix, keep = true) =>
    Object.fromEntries(Object.entries(code).map(([name, text]) => [prefix + name, keep ? text : null]));
  const person = { type: 'object', required: ['a', 'b'], properties: { a: { enum: [1, 2] }, b: { $ref: '#' } } };
  const report = await reportOf(
    {
      'tenon.yaml': 'vars: { a: 1, b: { x: 1, y: 2 } }\nenvironments: { staging: { a: 2 } }',
      ...inFolder('tools/'),
      'tools/run.yaml': { handler: './run.ts' },
      'tools/script.yaml': { command: ['python3', './x.py'] },
      'schemas/person.yaml': person,
      'tools/find.yaml': tool({ input: object({ who: { $ref: '../schemas/person.yaml' }, n: { type: 'number' } }) }),
      'tools/inline.yaml': tool({ input: object({ n: { type: 'number' } }) }),
      'workflows/w.yaml': `steps:
  - { id: a, tool: run, with: { x: 1, y: "\${{ { p: 1, q: 2 } }}" }, timeout: 60s }
  - { id: none, tool: run }
  - id: both
    if: vars.a>1
    parallel: [{ id: one, value: 1 }, { id: two, value: 2 }]`,
    },
    {
      'tenon.yaml': '\uFEFF# Settings\r\nenvironments: { staging: { a: 2 } }\r\nvars: { b: { y: 2, x: 1 }, a: 1 }\r\n',
      ...inFolder('tools/', false),
      ...inFolder('tools/moved/'),
      'tools/run.yaml': null,
      'tools/script.yaml': null,
      'tools/moved/run.yml': { effect: 'write', timeout: '30s', handler: './run.ts' },
      'tools/moved/script.yaml': { command: ['python3', './x.py'] },
      'schemas/person.yaml': null,
      'schemas/human.yaml': { ...person, required: ['b', 'a'], properties: { b: { $ref: '#' }, a: { enum: [2, 1] } } },
      'tools/find.yaml': tool({ input: object({ n: { type: 'number' }, who: { $ref: '../schemas/human.yaml' } }) }),
      'schemas/n.yaml': { type: 'number' },
      'tools/inline.yaml': tool({ input: object({ n: { $ref: '../schemas/n.yaml' } }) }),
      'workflows/w.yaml': `steps:
  - { timeout: 1m, with: { y: { q: 2, p: 1 }, x: 1 }, tool: run, id: a } # first
  - { id: none, tool: run, with: {}, enabled: true }
  - id: both
    if: \${{ (vars.a > 1) }}
    parallel: [{ value: 1, id: one }, { id: two, value: 2 }]`,
    },
  );
  expect(report).toMatchObject({ changes: [], affected: [], risks: [] });
});

test('code that a tool imports affects all above it, and is never run', async () => {
  const report = await reportOf(
    {
      'tools/a.yaml': { handler: './a.ts' },
      'tools/a.ts': "import { n } from './shared.ts';\nprocess.exit(9);\nexport default () => n;",
      'tools/shared.ts': 'export const n = 1;',
      'tools/b.yaml': { handler: './b.ts' },
      'tools/b.ts': 'export default () => 1;',
      'tools/c.yaml': { command: ['sh', './c.sh'], files: ['./data'] },
      'tools/c.sh': 'true',
      'tools/data/x.txt': '1',
      'skills/inner.yaml': { steps: [{ id: 'x', tool: 'b', fallback: { tool: 'a' } }] },
      'workflows/outer.yaml': { steps: [{ id: 'y', skill: 'inner' }] },
      'workflows/apart.yaml': { steps: [{ id: 'z', tool: 'b' }] },
    },
    { 'tools/shared.ts': 'export const n = 2;', 'tools/data/x.txt': '2' },
  );
  expect(
    report.changes.map(({ name, breaking, details }) => [name, breaking, details.map(({ field }) => field)]),
  ).toEqual([
    ['a', false, ['code tools/shared.ts']],
    ['c', false, ['code tools/data/x.txt']],
  ]);
  expect(report.affected).toEqual([
    { kind: 'skill', name: 'inner', via: { kind: 'tool', name: 'a' }, vars: [], settings: [], steps: ['x.fallback'] },
    { kind: 'workflow', name: 'outer', via: { kind: 'skill', name: 'inner' }, vars: [], settings: [], steps: ['y'] },
  ]);
  expect(report.notes).toEqual([expect.stringContaining('tenon.lock')]);
});

test('an upgraded package changes the tools that use it, though only one version is installed', async () => {
  const installed = (version) =>
    npmPackage('node_modules/dep', { 'index.js': `module.exports = '${version}';` }, { version });
  const directory = repository({
    'tenon.yaml': '',
    '.gitignore': 'node_modules',
    ...installed('1.0.0'),
    'tools/a.yaml': { handler: './a.ts' },
    'tools/a.ts': "import dep from 'dep';\nexport default () => dep;",
    'tools/b.yaml': { handler: './b.ts' },
    'tools/b.ts': 'export default () => 1;',
  });
  await tenon(directory, ['lock']);
  commit(directory);
  await tenon(edit(directory, installed('2.0.0')), ['lock']);
  const { json } = await tenon(directory, ['diff', '--json']);
  expect(json.notes).toEqual([]);
  expect(json.changes.flatMap(({ name, details }) => [name, ...shown(details)])).toEqual([
    'a',
    expect.stringMatching(/^code npm:dep: 1\.0\.0 \(\w+\) > 2\.0\.0 \(\w+\)$/),
  ]);
  expect((await tenon(directory, ['diff', '--sql'])).stdout).toMatch(
    /UPDATE tools SET code_hash = '\w+' WHERE name = 'a'/,
  );
});

test('variables and environments affect their readers', async () => {
  const reads = (value) => ({ steps: [{ id: 'r', value: `\${{ ${value} }}` }] });
  const report = await reportOf(
    {
      'tenon.yaml':
        'vars: { score: 0.8, url: "https://a", constructor: 1 }\nenvironments: { staging: { url: "https://s" }, old: {} }',
      'tools/get.yaml': { effect: 'read', http: { url: '${{ vars.url }}/x' } },
      'workflows/fetch.yaml': { steps: [{ id: 'g', tool: 'get' }] },
      'workflows/score.yaml': reads('vars.score'),
      'workflows/whole.yaml': reads('Object.keys(vars)'),
      'workflows/other.yaml': reads("vars['constructor']"),
    },
    {
      'tenon.yaml':
        'vars: { score: 0.7, url: "https://a", constructor: 1 }\nenvironments: { staging: { url: "https://t" }, toString: {} }',
    },
  );
  expect(
    report.changes.map(({ kind, name, action, breaking, details }) => [
      kind,
      name,
      action,
      breaking,
      ...shown(details),
    ]),
  ).toEqual([
    ['var', 'score', 'changed', false, 'vars.score: 0.8 > 0.7'],
    ['environment', 'old', 'removed', true],
    ['environment', 'staging', 'changed', false, 'vars.url: "https://s" > "https://t"'],
    ['environment', 'toString', 'added', false],
  ]);
  expect(named(report.affected).sort()).toEqual(['tool get', 'workflow fetch', 'workflow score', 'workflow whole']);
});

test('breaks are found in contracts, in removals and in inferred outputs', async () => {
  const text = { type: 'string' };
  const report = await reportOf(
    {
      'tools/narrower.yaml': tool({ input: object({ to: text }) }),
      'tools/wider.yaml': tool({ input: object({ to: text }) }),
      'tools/gone.yaml': tool(),
      'tools/source.yaml': tool({ output: object({ a: text, b: text }) }),
      'workflows/passes.yaml': { steps: [{ id: 's', tool: 'source' }] },
      'workflows/picks.yaml': { steps: [{ id: 's', tool: 'source' }], result: '${{ steps.s.a }}' },
    },
    {
      'tools/narrower.yaml': tool({ input: object({ to: { ...text, maxLength: 3 } }) }),
      'tools/wider.yaml': tool({ input: object({ to: text, cc: text }, ['to']) }),
      'tools/gone.yaml': null,
      'tools/fresh.yaml': tool(),
      'tools/source.yaml': tool({ output: object({ a: text }) }),
    },
  );
  expect(
    Object.fromEntries(report.changes.map(({ name, action, breaking }) => [name, `${action} ${breaking}`])),
  ).toEqual({
    passes: 'changed true',
    fresh: 'added false',
    gone: 'removed true',
    narrower: 'changed true',
    source: 'changed true',
    wider: 'changed false',
  });
  const narrower = report.changes.find(({ name }) => name === 'narrower');
  expect(shown(narrower.details)).toEqual(['input.to (maxLength): - > 3']);
  expect(narrower.contract).toMatchObject([{ direction: 'input', level: 'breaking', field: 'to' }]);
});

test('a file that is the same on both sides changes with the files that it takes in', async () => {
  const input = { $ref: '../schemas/s.yaml' };
  const report = await reportOf(
    {
      'schemas/s.yaml': { type: 'string' },
      'tools/first.yaml': tool({ input }),
      'tools/second.yaml': tool({ input }),
      'tools/told.yaml': tool({ description: { file: './told.md' } }),
      'tools/told.md': 'Old',
    },
    { 'schemas/s.yaml': { type: 'number' }, 'tools/told.md': 'New' },
  );
  expect(named(report.changes)).toEqual(['tool first', 'tool second', 'tool told']);
});
