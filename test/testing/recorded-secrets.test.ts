import { beforeAll, expect, test } from 'vitest';
import { catalog, git, read, readYaml, tenonProcess, write } from '../support/command.ts';

const env = { DB_USER: 'admin', API_KEY: 'sk9Xa81bQ7zLm20PwErT55' };
const GET = { id: 'get', tool: 'get' };
const SAVE = { id: 'save', tool: 'echo', with: { part: '${{ steps.get.key.slice(2) }}' } };
const saving = (condition) => ({
  steps: [GET, { ...SAVE, if: condition }],
  result: '${{ steps.get.byKey }}',
});

let directory;
let saved;
const run = (...args) => tenonProcess(directory, args, { env });

beforeAll(async () => {
  directory = catalog({
    'tools/get.yaml': {
      effect: 'read',
      secrets: Object.keys(env),
      handler: './get.js',
      output: {
        type: 'object',
        required: ['email', 'key', 'byKey'],
        properties: { email: { type: 'string', format: 'email' }, key: { type: 'string' }, byKey: { type: 'object' } },
      },
    },
    'tools/get.js': `export default (_, { secrets: { DB_USER, API_KEY } }) =>
      ({ email: DB_USER + '@acme.test', key: API_KEY, byKey: { [API_KEY]: true } });`,
    'tools/echo.yaml': { handler: './echo.js' },
    'tools/echo.js': 'export default (input) => input;',
    'workflows/save.yaml': saving("steps.get.email.includes('@')"),
    'workflows/branch.yaml': saving("steps.get.email.startsWith('adm')"),
    'workflows/listen.yaml': { steps: [GET, { id: 'reply', wait: { event: 'mail', key: '${{ steps.get.email }}' } }] },
  });
  await run('lock');
  saved = (await run('run', 'save', '--json')).json;
  git(directory, 'init');
  git(directory, 'add', '.');
  git(directory, 'commit', '-m', 'Start');
});

test('a result that holds secrets is recorded with stand-ins that fit its schema', async () => {
  expect((await run('record', saved.id, '--json')).json.warnings).toEqual([]);
  const [recorded] = readYaml(directory, 'workflows/save.test.yaml');
  expect(recorded.expect).toMatchObject({ status: 'completed', ran: ['get', 'save'] });
  expect(read(directory, 'workflows/save.test.yaml')).not.toMatch(/admin@|Xa81bQ7z/);
  expect((await tenonProcess(directory, ['test', '--json'])).json).toMatchObject({ passed: 1, failed: 0 });
});

test('a replay goes past such a result, and quotes no secret', async () => {
  write(directory, { 'workflows/save.yaml': { ...saving("steps.get.email == ''"), result: {} } });
  const { json, stdout } = await run('diff', 'HEAD', '--replay', '--json');
  expect(json.replay.runs).toMatchObject({ total: 1, changed: 1 });
  expect(stdout).toContain('skip `save`');
  expect(stdout).not.toMatch(/admin@|Xa81bQ7z/);
});

test('a replay that needs a secret which is not set names its variable', async () => {
  await run('run', 'branch');
  const { json } = await tenonProcess(directory, ['diff', 'HEAD', '--replay', '--json']);
  expect(json.replay.notes).toEqual([expect.stringContaining('Set the environment variable DB_USER.')]);
});

test('no command is suggested that would send an event under a masked key', async () => {
  const { stdout, stderr } = await run('run', 'listen');
  expect(stdout + stderr).toContain('with the real key in place of KEY: tenon send mail KEY');
});
