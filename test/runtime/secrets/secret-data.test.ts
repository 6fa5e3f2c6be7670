import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { catalog, folder, node, tenonProcess } from '../../support/command.ts';
import { KEY, PART_OF_KEY, ROW, SECRETS, SHOWN, secretData } from './secret-data.ts';

const { release, received, model, login, close } = await secretData();
afterAll(close);

/** Each command is a process of its own, so each goes on from the journal. */
function commands() {
  const cwd = folder();
  const run = (env, ...args) => node(cwd, [join(release, 'runtime.mjs'), ...args, '--json'], { env });
  const stored = () =>
    readdirSync(join(cwd, '.tenon'))
      .filter((name) => name.startsWith('store.db'))
      .map((name) => readFileSync(join(cwd, '.tenon', name), 'latin1'))
      .join('');
  return { run, stored };
}

test('steps and internal tools get the data as it is, and all others get the name of the secret', async () => {
  const { run, stored } = commands();
  const prompts = model.script('Hello, admin.');
  const { id, waiting } = (await run(SECRETS, 'run', 'word')).json;
  expect(waiting).toMatchObject([
    { message: `Go on with ${JSON.stringify(Object.values(SHOWN))}?`, approvers: ['admin'] },
  ]);
  expect((await run(SECRETS, 'approve', waiting[0].id)).json).toMatchObject({ status: 'completed', output: SHOWN });
  expect(received).toMatchObject({ '/save': { data: ROW }, '/post': { data: SHOWN } });
  expect(prompts[0].messages.at(-1).content).toBe(`Greet ${SHOWN.email}.`);
  const seen = (await run({}, 'runs', id, '--reveal')).stdout;
  expect(seen).toContain(SHOWN.email);
  for (const text of [seen, stored()]) expect(text).not.toContain(ROW.email);
});

test('a key reaches an internal tool, and no part of it is stored or shown', async () => {
  const { run, stored } = commands();
  const begun = await run(SECRETS, 'run', 'key');
  expect(begun.json.error).toBeNull();
  const whileWaiting = stored();
  const ended = await run(SECRETS, 'approve', begun.json.waiting[0].id);
  expect(received['/save']).toEqual({ data: login, cut: [KEY.slice(5, 25), KEY.toUpperCase()] });
  expect(received['/post']).toEqual({ data: ['[secret API_KEY]', '[secret API_KEY]'] });
  const timeline = await run(SECRETS, 'runs', begun.json.id, '--reveal');
  for (const text of [begun.stdout, ended.stdout, timeline.stdout, whileWaiting, stored()])
    expect(text).not.toMatch(PART_OF_KEY);
});

test("an event's key may be a secret", async () => {
  const { run, stored } = commands();
  const { id, waiting } = (await run(SECRETS, 'run', 'keyed_event')).json;
  expect(waiting[0].events).toMatchObject([{ key: '[secret API_KEY]' }]);
  expect(stored()).not.toMatch(PART_OF_KEY);
  await run(SECRETS, 'send', 'used', KEY);
  expect((await run({}, 'runs', id)).stdout).toContain('"status": "completed"');
});

test('a run whose data needs a value that the process lacks stays as it is, until a process has it', async () => {
  const { run } = commands();
  model.script('Hello.');
  received['/save'] = undefined;
  const { id, waiting } = (await run(SECRETS, 'run', 'word')).json;
  expect((await run({}, 'approve', waiting[0].id)).stderr).toContain('Set the environment variable DB_USER.');
  expect((await run({ DB_USER: 'root' }, 'resume', id)).stderr).toContain('Set TENON_PREVIOUS_DB_USER to that value.');
  expect(received['/save']).toBeUndefined();
  expect((await run({ DB_USER: 'root', TENON_PREVIOUS_DB_USER: 'admin' }, 'resume', id)).code).toBe(0);
  expect(received).toMatchObject({ '/save': { data: ROW }, '/post': { data: SHOWN } });
});

test('a run whose secret is lost ends at the second cancellation', async () => {
  const { run } = commands();
  const { id } = (await run(SECRETS, 'run', 'word')).json;
  expect((await run({ DB_USER: 'root' }, 'cancel', id)).stderr).toContain('TENON_PREVIOUS_DB_USER');
  expect((await run({ DB_USER: 'root' }, 'cancel', id)).json).toMatchObject({
    status: 'cancelled',
    error: { message: expect.stringContaining('without its `undo`') },
  });
});

test('after a key is changed its runs go on, and only a call that needs the old one fails', async () => {
  const { run } = commands();
  const approve = async (name) => {
    const { waiting } = (await run(SECRETS, 'run', name)).json;
    return (await run({ API_KEY: [...KEY].reverse().join('') }, 'approve', waiting[0].id)).json;
  };
  expect(await approve('unused_key')).toMatchObject({ status: 'completed' });
  expect(await approve('key')).toMatchObject({
    error: { code: 'missing_secret', step: 'save', message: expect.stringContaining('TENON_PREVIOUS_API_KEY') },
    uncertain: [],
  });
  expect(received['/save']).toEqual({ data: 1 });
});

test('in a test, steps get what a real tool gave, and the report does not', async () => {
  const directory = catalog({
    'tools/row.yaml': { effect: 'read', secrets: ['DB_USER'], command: ['echo', JSON.stringify(ROW.email)] },
    'workflows/w.yaml': { steps: [{ id: 'a', tool: 'row' }], result: `\${{ [steps.a, steps.a == '${ROW.email}'] }}` },
    'workflows/w.test.yaml': [{ name: 'compares', expect: { output: [SHOWN.email, true] } }],
  });
  expect((await tenonProcess(directory, ['test'], { env: SECRETS })).stdout).toContain('1 passed, 0 failed');
});
