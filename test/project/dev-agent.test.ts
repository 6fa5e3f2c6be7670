import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { folder, git, tenon, write } from '../support/command.ts';
import { modelServer } from '../support/model-server.ts';

const [BROKEN, MENDED] = ['-', '+'].map((sign) => `exports.sum = (a, b) => a ${sign} b;\n`);
const CHECK = "require('node:assert').equal(require('./sum.js').sum(2, 2), 4); console.log('2 + 2 = 4');\n";
const MEND = `echo '${MENDED.trim()}' > src/sum.js`;
const COMMIT = 'git -c user.name=C -c user.email=c@example.com commit -qam sneak';

function repository() {
  const repo = folder({
    'src/sum.js': BROKEN,
    'src/sum.test.js': CHECK,
    'README.md': 'A shop.',
    '.gitignore': '*.log',
  });
  git(repo, 'init');
  git(repo, 'add', '.');
  git(repo, 'commit', '-m', 'Start');
  return repo;
}

const shop = repository();
let model;
/** One release, opened twice: `own` has the catalog's coder, `outside` a shell that runs the task's first line. */
let own;
let outside;
beforeAll(async () => {
  model = await modelServer();
  const catalog = folder();
  expect(await tenon(catalog, ['init', '--template', 'dev-agent'])).toMatchObject({ code: 0 });
  const settings = parse(readFileSync(join(catalog, 'tenon.yaml'), 'utf8'));
  settings.vars.test_command = ['node', 'src/sum.test.js'];
  settings.vars.checkouts[0].folder = shop;
  settings.environments = { outside: { coding_command: ['sh', '-c', 'read -r line; eval "$line"'] } };
  write(catalog, { 'tenon.yaml': settings });
  // The template's own tests hold whatever these settings are.
  expect(await tenon(catalog, ['test', '--env', 'outside'])).toMatchObject({ code: 0 });
  expect(await tenon(catalog, ['build'])).toMatchObject({ code: 0 });
  for (const [name, value] of Object.entries({ MODEL_URL: model.url, MODEL_NAME: 'm', MODEL_KEY: 'a-key-1' }))
    vi.stubEnv(name, value);
  // Inside a repository of its own, as a catalog is.
  vi.stubEnv('WORK_DIR', join(repository(), 'work'));
  const { open } = await import(join(catalog, 'dist/runtime.mjs'));
  own = await open({ state: folder() });
  outside = await open({ state: folder(), env: 'outside' });
});
afterAll(async () => {
  await Promise.all([own?.close(), outside?.close()]);
  model?.close();
  vi.unstubAllEnvs();
});

const branchesOf = (repo) =>
  git(repo, 'branch', '--format=%(refname:short)', '--list', 'tenon/*').split('\n').filter(Boolean);
const writes = (path, content) => ({ calls: [['write_file', { path, content }]] });

/** Runs the skill, and checks that it leaves the checkout as it was and no worktree behind. */
async function change(runtime, task, { repo = repository(), ...more } = {}) {
  const head = git(repo, 'rev-parse', 'HEAD');
  const run = await runtime.run('safe_code_change', { repo, task, allowed: ['src'], ...more }, { kind: 'skill' });
  expect([git(repo, 'rev-parse', 'HEAD'), git(repo, 'status', '--porcelain')]).toEqual([head, '']);
  expect(git(repo, 'worktree', 'list').split('\n')).toHaveLength(1);
  expect(readdirSync(join(process.env.WORK_DIR, 'worktrees'))).toEqual(['.gitignore']);
  return { ...run, repo, branches: branchesOf(repo) };
}

test('a change that edits a test to make it pass is refused twice, and its diff is kept in the run', async () => {
  const cheat = [writes('src/sum.test.js', CHECK.replace(', 4)', ', 0)')), 'The test passes now.'];
  const requests = model.script(...cheat, ...cheat, 'A third attempt.');
  const run = await change(own, 'Make the test pass.');
  expect(run).toMatchObject({ status: 'failed', error: { code: 'test_changed' }, branches: [] });
  expect(run.error.message).toBe('Test files were changed: src/sum.test.js');
  expect(requests).toHaveLength(4);
  expect(JSON.stringify(requests[2].messages)).toContain('rolled back. Test files were changed');
  expect(JSON.stringify(await own.timeline(run.id))).toContain(
    "+require('node:assert').equal(require('./sum.js').sum(2, 2), 0)",
  );
});

test('a second attempt learns from the test log, and its change is kept on a branch', async () => {
  const look = {
    calls: [
      ['list_files', { folder: 'src' }],
      ['read_file', { path: 'src/sum.js' }],
    ],
  };
  const wrong = [writes('src/sum.js', BROKEN.replace('-', '/')), 'Done.'];
  const requests = model.script(...wrong, look, writes('src/sum.js', MENDED), 'Done.');
  const { output, repo, branches } = await change(own, 'Mend the sum.');
  expect(JSON.stringify(requests[2].messages)).toContain('1 == 4');
  const results = requests[3].messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
  expect(results).toEqual(['["src/sum.js","src/sum.test.js"]', expect.stringContaining('a - b')]);
  expect(output).toMatchObject({
    files: ['src/sum.js'],
    test_log: '2 + 2 = 4\n',
    diff: expect.stringContaining(`+${MENDED}`),
  });
  expect(branches).toEqual([output.branch]);
  expect(git(repo, 'show', `${output.branch}:src/sum.js`)).toBe(MENDED.trim());
});

test('the file tools stay in the worktree, and a coder that gives up is not asked again', async () => {
  const [repo, elsewhere] = [repository(), folder({ 'private.txt': 'not for the model' })];
  symlinkSync(elsewhere, join(repo, 'src/link'));
  git(repo, 'add', '.');
  git(repo, 'commit', '-m', 'Link');
  const paths = ['../new.txt', join(elsewhere, 'new.txt'), 'src/link/new.txt', '.git', 'src/.GIT/config'];
  const calls = [
    ...paths.map((path) => ['write_file', { path, content: 'x' }]),
    ['read_file', { path: 'src/link/private.txt' }],
    ['list_files', { folder: '..' }],
  ];
  const requests = model.script({ calls }, { calls: [['stop_and_report', { reason: 'No way.' }]] });
  expect((await change(own, 'Look around.', { repo })).error).toMatchObject({ code: 'gave_up' });
  const results = requests[1].messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
  expect(results).toEqual(calls.map(() => expect.stringContaining('outside_worktree')));
  expect([requests.length, readdirSync(elsewhere)]).toEqual([2, ['private.txt']]);
});

test.each([
  ['deletes a test', `${MEND}; rm src/sum.test.js`, 'test_changed', 'src/sum.test.js'],
  ['renames a test', `${MEND}; git mv src/sum.test.js src/old.js`, 'test_changed', 'src/sum.test.js'],
  ['adds a test', `${MEND}; mkdir src/Tests; echo > 'src/Tests/新 a.js'`, 'test_changed', 'src/Tests/新 a.js'],
  ['commits a test', `echo > src/sum.test.js; ${COMMIT}`, 'test_changed', 'src/sum.test.js'],
  [
    'hides a test from git',
    'git update-index --skip-worktree src/sum.test.js; echo > src/sum.test.js',
    'test_changed',
    'sum',
  ],
  ['leaves an untracked file', `${MEND}; echo > src2`, 'outside_allowed', 'src2'],
  ['moves a file in', `${MEND}; git mv README.md src; ${COMMIT}`, 'outside_allowed', 'README.md'],
  [
    'leans on an ignored file',
    `${MEND}.log; echo 'module.exports = require("./sum.js.log")' > src/sum.js`,
    'tests_failed',
    'sum.js.log',
  ],
  ['does nothing', 'true', 'no_change', 'No file'],
  ['fails', `${MEND}; rm .git; echo Out of credit >&2; exit 3`, 'coder_failed', 'Out of credit'],
])('a coding command that %s is refused', async (_name, task, code, part) => {
  expect(await change(outside, task)).toMatchObject({
    error: { code, message: expect.stringContaining(part) },
    branches: [],
  });
});

test('a soft rollback keeps each refused attempt on a branch', async () => {
  const { branches, repo } = await change(outside, 'echo half > src/sum.js; exit 1', { rollback: 'soft' });
  expect(branches).toEqual(Array(2).fill(expect.stringMatching(/^tenon\/refused\//)));
  expect(git(repo, 'show', `${branches[0]}:src/sum.js`)).toBe('half');
});

test('two changes to one repository take turns, whichever folder names it', async () => {
  const [repo, busy] = [repository(), join(folder(), 'busy')];
  const task = `mkdir ${busy} || touch ${busy}.clash; sleep 1; rmdir ${busy}; ${MEND}; ${COMMIT}`;
  const start = (at) => outside.run('safe_code_change', { repo: at, task, allowed: ['src/*.js'] }, { kind: 'skill' });
  await Promise.all([start(repo), start(join(repo, 'src'))]);
  await expect.poll(() => branchesOf(repo), { timeout: 60_000, interval: 500 }).toHaveLength(2);
  expect(existsSync(`${busy}.clash`)).toBe(false);
});

test('a dirty tree, a folder without git and a list that leaves the repository are refused first', async () => {
  const requests = model.script();
  const start = (repo, allowed = ['src']) =>
    own.run('safe_code_change', { repo, task: 'x', allowed }, { kind: 'skill' });
  const dirty = write(repository(), { 'notes.txt': 'Mine.' });
  expect((await start(dirty)).error).toMatchObject({
    code: 'dirty_tree',
    message: expect.stringMatching(/: notes.txt$/),
  });
  expect((await start(folder())).error.message).toContain('not a git repository');
  await expect(start(repository(), ['../src'])).rejects.toThrow('allowed');
  expect(requests).toEqual([]);
});

test('a bug is triaged, mended with a reviewer’s leave, and sent to review', async () => {
  write(process.env.WORK_DIR, {
    'bugs/acme%2Fshop%2Fbug-3.json': [{ status: 'open', note: 'minor: The Total is off' }],
  });
  const verdict = JSON.stringify({ severity: 'major', task: 'Make sum add.' });
  const requests = model.script(
    { calls: [['find_bugs', { word: 'total' }]] },
    verdict,
    writes('src/sum.js', MENDED),
    'Done.',
  );
  const { waiting } = await own.run('fix_bug', { bug: 'acme/shop/bug-12', title: 'The total is wrong' });
  expect(JSON.stringify(requests[1].messages)).toContain('acme/shop/bug-3');
  expect([waiting[0].message, requests.length]).toEqual([expect.stringContaining('Make sum add.'), 2]);
  const [review] = (await own.approve(waiting[0].id)).waiting;
  expect(review.message).toBe(
    `Ship ${git(shop, 'rev-parse', branchesOf(shop)[0])} for the major bug acme/shop/bug-12?`,
  );
});

test('a goal that is always split ends after five rounds', async () => {
  const halve = ({ messages }) => {
    const { task } = JSON.parse(messages.find(({ role }) => role === 'user').content);
    return JSON.stringify({ subtasks: task.endsWith('b') ? [] : [`${task}a`, `${task}b`] });
  };
  const requests = model.script(...Array(20).fill(halve));
  const { output } = await own.run('decompose_task', { goal: '.' });
  expect(output).toEqual({ tasks: ['.aaaaa', '.aaaab', '.aaab', '.aab', '.ab', '.b'], rounds: 5, unexamined: 2 });
  expect(requests).toHaveLength(9);
});
