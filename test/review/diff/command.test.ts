import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import initSqlJs from 'sql.js';
import { describe, expect, test } from 'vitest';
import { catalog, folder, git, tenon } from '../../support/command.ts';
import { lockAndBuild } from '../../support/release.ts';
import { commit, edit, object, repository, tool } from './support.ts';

const BASE = { 'tenon.yaml': '', 'tools/a.yaml': tool() };
const actions = ({ json }) => json.changes.map(({ action, name }) => `${action} ${name}`);

describe('refs', () => {
  test('the merge base is the default, and any two commits can be named', async () => {
    const directory = repository(BASE);
    git(directory, 'checkout', '-qb', 'topic');
    commit(edit(directory, { 'tools/mine.yaml': tool() }));
    git(directory, 'checkout', '-q', 'main');
    commit(edit(directory, { 'tools/theirs.yaml': tool() }));
    git(directory, 'checkout', '-q', 'topic');
    edit(directory, { 'tools/draft.yaml': tool() });
    const run = async (...refs) => actions(await tenon(directory, ['diff', '--json', ...refs]));
    expect(
      await Promise.all([
        run(),
        run('main...'),
        run('main'),
        run('main', 'topic'),
        run('main..topic'),
        run('main...topic'),
      ]),
    ).toEqual([
      ['added draft', 'added mine'],
      ['added draft', 'added mine'],
      ['added draft', 'added mine', 'removed theirs'],
      ['added mine', 'removed theirs'],
      ['added mine', 'removed theirs'],
      ['added mine'],
    ]);
    expect(git(directory, 'status', '--porcelain')).toBe('?? tools/draft.yaml');
  });

  test('what git cannot answer is exit code 2 with the remedy, and no report', async () => {
    const origin = repository(BASE);
    commit(edit(origin, { 'tools/b.yaml': tool() }));
    const shallow = folder();
    git(shallow, 'clone', '-q', '--depth=1', `file://${origin}`, '.');
    const [renamed, damaged] = [repository(BASE), repository(BASE)];
    git(renamed, 'branch', '-m', 'develop');
    const blob = git(damaged, 'rev-parse', 'HEAD:tools/a.yaml');
    rmSync(join(damaged, '.git/objects', blob.slice(0, 2), blob.slice(2)));
    const cases = [
      [origin, ['nope'], 'git fetch'],
      [origin, ['main', 'nope'], 'no commit "nope"'],
      [origin, [''], 'empty'],
      [origin, ['--fail-on', 'risks'], 'breaking, risk'],
      [origin, ['--sql', '--json'], 'one kind of output'],
      [shallow, [], 'fetch-depth: 0'],
      [shallow, ['HEAD~1'], 'git fetch --unshallow'],
      [renamed, [], 'Name the base'],
      [damaged, [], 'content of tools/a.yaml'],
      [catalog(), [], 'not a git repository'],
    ];
    for (const [directory, args, remedy] of cases) {
      expect(await tenon(directory, ['diff', ...args])).toMatchObject({
        code: 2,
        stdout: '',
        stderr: expect.stringContaining(remedy),
      });
    }
  });

  test('a catalog in a subfolder, which the first commit lacks', async () => {
    const directory = repository(
      { 'tools/outside.yaml': tool() },
      { 'apps/bot/tenon.yaml': '', 'apps/bot/tools/a.yaml': tool() },
    );
    const run = () => tenon(join(directory, 'apps/bot/tools'), ['diff', '--json']);
    const first = await run();
    expect([first.code, actions(first), first.json.notes]).toEqual([
      0,
      ['added a'],
      [expect.stringContaining('no catalog')],
    ]);
    commit(directory);
    edit(directory, {
      'apps/bot/tools/a.yaml': tool({ owner: 'x' }),
      'tools/outside.yaml': null,
      '.github/workflows/x.yml': '',
    });
    expect((await run()).json).toMatchObject({
      changes: [{ name: 'a', file: 'tools/a.yaml' }],
      risks: [{ code: 'gate-changed', message: expect.stringContaining('`.github/workflows/x.yml`') }],
    });
  });
});

describe('catalogs with errors', () => {
  const good = {
    'tenon.yaml': 'vars: { n: 1 }',
    'tools/a.yaml': tool({ effect: 'read', input: object({ n: { type: 'number' } }) }),
    'tools/b.yaml': tool({ effect: 'read', input: { type: 'object' } }),
    'workflows/w.yaml': { steps: [{ id: 's', tool: 'b', if: 'vars.n > 0' }] },
  };
  const bad = {
    'tenon.yaml': 'vars: [',
    'tools/a.yaml': 'http: [',
    'tools/b.yaml': tool({ effect: 'read', input: { type: 'objet' } }),
    'workflows/w.yaml': { steps: [{ id: 's', tool: 'bb', if: 'vars.n >' }] },
  };

  test('the change that mends the base passes', async () => {
    const result = await tenon(repository(bad, good), ['diff', '--json', '--fail-on', 'breaking,risk']);
    expect([result.code, actions(result)]).toEqual([0, ['added n', 'changed w', 'changed a', 'changed b']]);
    expect(result.json.notes).toEqual([expect.stringContaining('The base is not valid')]);
  });

  test('a change that brings errors fails, and says so first', async () => {
    const directory = repository(good, bad);
    const { code, stdout } = await tenon(directory, ['diff', '--format', 'markdown']);
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /^### 🛑 Not valid: \d errors, 3 changes, none breaking.*\n\n#### Errors\n\n- `tenon.yaml:1`/,
    );
    expect(await tenon(directory, ['diff', '--sql'])).toMatchObject({ code: 1, stdout: '' });
  });
});

test('--fail-on blocks on what it names, and still prints the report', async () => {
  const [breaking, risky] = [
    repository(BASE, { 'tools/a.yaml': null }),
    repository(BASE, { 'tools/a.yaml': tool({ effect: 'read' }) }),
  ];
  const gates = [[], ['--fail-on', 'breaking'], ['--fail-on', 'risk'], ['--fail-on', 'risk', '--fail-on', 'breaking']];
  const results = (directory) => Promise.all(gates.map((args) => tenon(directory, ['diff', ...args])));
  const [first, second] = [await results(breaking), await results(risky)];
  expect([first, second].map((list) => list.map(({ code }) => code))).toEqual([
    [0, 1, 0, 1],
    [0, 0, 1, 1],
  ]);
  expect(first[1].stdout).toMatch(/^1 change, 1 breaking, no risks\.\nFrom main \(\w{7}\) to the working tree\.\n/);
  expect(second[2].stderr).toContain('--fail-on risk');
});

describe('--sql', () => {
  const awkward = "it's; DROP TABLE tools; --\r\n::error::x ##[error] \u001b[2J 日本語 😀 \\u0041";
  const before = {
    'tenon.yaml': 'vars: { n: 1 }\nenvironments: { old: {}, kept: { n: 2 } }',
    '.gitignore': 'dist',
    'tools/run.yaml': { handler: './run.ts', description: 'Runs.' },
    'tools/run.ts': 'export default () => 1;',
    'tools/gone.yaml': tool(),
    'skills/s.yaml': {
      steps: [
        { id: 'a', tool: 'gone' },
        { id: 'b', value: 1 },
      ],
    },
    'workflows/w.yaml': { steps: [{ id: 'a', skill: 's', timeout: '1s' }] },
  };
  const after = {
    'tenon.yaml': 'vars: { n: 3 }\nenvironments: { new: {}, kept: { n: 4 } }\nlimits: { steps: 9 }',
    'tools/run.yaml': { handler: './run.ts', category: awkward },
    'tools/run.ts': 'export default () => 2;',
    'tools/gone.yaml': null,
    'tools/größe.yaml': tool({ description: awkward, owner: 'a\u0000b' }),
    'skills/s.yaml': {
      steps: [
        { id: 'b', value: awkward },
        { id: 'c', tool: 'größe', fallback: { tool: 'run' } },
      ],
    },
    'workflows/w.yaml': { steps: [{ id: 'a', skill: 's', if: 'vars.n > 1' }] },
  };

  async function snapshotOf(directory) {
    await lockAndBuild(directory);
    return new (await initSqlJs()).Database(readFileSync(join(directory, 'dist/tenon.db')));
  }

  function dump(database) {
    const tables = database.exec("SELECT name, sql FROM sqlite_schema WHERE type = 'table' ORDER BY name")[0].values;
    return tables.map(([name, sql]) => [
      sql,
      database.exec(`SELECT * FROM ${name}`)[0]?.values.map(JSON.stringify).sort(),
    ]);
  }

  test("turns the base's snapshot into the new one, or makes it where the base has none", async () => {
    const directory = repository({ 'README.md': '' }, before);
    const base = await snapshotOf(directory);
    commit(directory);
    expect((await tenon(directory, ['diff', '--sql'])).stdout).toBe('');
    const head = dump(await snapshotOf(edit(directory, after)));
    expect(dump(base)).not.toEqual(head);

    const { stdout } = await tenon(directory, ['diff', '--sql']);
    expect(stdout).toMatch(/^BEGIN;\n((INSERT|UPDATE|DELETE) [^\p{Cc}]+;\n)+COMMIT;\n$/u);
    expect(stdout).not.toContain('##[');
    expect(dump(base.run(stdout))).toEqual(head);

    const fromNothing = await tenon(directory, ['diff', 'HEAD~1', '--sql']);
    expect(dump(new (await initSqlJs()).Database().run(fromNothing.stdout))).toEqual(head);
  });
});
