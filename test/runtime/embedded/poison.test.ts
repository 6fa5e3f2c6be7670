import { cpSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { node } from '../../support/command.ts';
import { place, releaseOf } from '../../support/runtime.ts';
import { ADMIN, serve } from '../../support/server.ts';
import { until } from '../../support/wait.ts';
import { begunIn, queuesRelease } from './queues.ts';

let release;
beforeAll(async () => {
  release = await queuesRelease();
});

/** Restarts the server, as a supervisor would, until the check passes on one. Gives that one, and the deaths before it. */
async function supervise({ cwd, bundle }, check, env = {}) {
  for (let deaths = 0; deaths < 8; deaths++) {
    const server = await serve(cwd, bundle, { env: { TENON_TOKEN: ADMIN, ...env } }).catch(() => undefined);
    if (!server) continue;
    onTestFinished(() => server.stop());
    let isDead = false;
    void server.ended.then(() => (isDead = true));
    await until(() => isDead || check(server));
    if (!isDead) return { server, deaths };
  }
  throw new Error('The server keeps dying.');
}
const runOn = async (server, id) => (await server.admin.get(`/api/runs/${id}`)).body;

/** A call that ends its process, and an innocent one that is in flight beside it for as long as `hold-beside` exists. */
async function poisoned(tool) {
  const here = place(release);
  here.set('hold-beside');
  const script = `
    const tenon = await (await import(process.argv[1])).open();
    await tenon.start('put', { name: 'beside' }, { kind: 'tool' });
    await tenon.start('${tool}', {}, { kind: 'tool' });`;
  await node(here.cwd, ['--input-type=module', '-e', script, here.bundle]);
  const [fatal, innocent] = (await here.call('runs')).json;
  return { here, fatal: fatal.id, innocent: innocent.id };
}
const isSetAside = (id) => async (server) =>
  expect((await runOn(server, id)).waiting).toMatchObject([{ kind: 'interrupted' }]);

test('a handler that keeps ending its process is set aside, and harms the server no more', async () => {
  const { here, fatal, innocent } = await poisoned('fatal');
  const { server, deaths } = await supervise(here, isSetAside(fatal));
  expect(deaths).toBe(1);
  here.clear('hold-beside');
  await until(async () => expect((await runOn(server, innocent)).status).toBe('completed'));

  const again = async () => {
    const [wait] = (await runOn(server, fatal)).waiting;
    return (await server.admin.post(`/api/waits/${wait.id}/approve?wait=1m`, {})).body;
  };
  expect((await again()).waiting).toMatchObject([{ kind: 'interrupted' }]);
  here.set('mended');
  expect(await again()).toMatchObject({ status: 'completed', output: 'mended' });
});

test('a command that keeps ending its owner is set aside, and the call beside it is not', async () => {
  const { here, fatal, innocent } = await poisoned('kills_parent');
  const { server, deaths } = await supervise(here, async (each) => {
    // After the third death the suspects take turns, and the innocent one is first.
    if (here.names().length === 4) rmSync(join(here.cwd, 'hold-beside'), { force: true });
    await isSetAside(fatal)(each);
  });
  expect(deaths).toBe(3);
  await until(async () => expect((await runOn(server, innocent)).status).toBe('completed'));
});

test.each([
  ['fatal', []],
  ['kills_parent', [{ tool: 'kills_parent' }]],
])('cancel ends a run whose call to %s was cut off, and does not make the call again', async (tool, uncertain) => {
  const { here, fatal } = await poisoned(tool);
  expect((await here.call('cancel', fatal)).json).toMatchObject({ status: 'cancelled', uncertain });
  expect(begunIn(here)).toHaveLength(1);
});

test('stops of the server do not count against a long call', async () => {
  const here = place(release);
  here.set('hold-long');
  const first = here.launch('run', 'put', '--input', '{"name":"long"}');
  await until(() => expect(here.names()).toHaveLength(1));
  await first.stop();
  for (let calls = 2; calls <= 5; calls++) {
    const server = await serve(here.cwd, here.bundle);
    onTestFinished(() => server.stop());
    await until(() => expect(here.names()).toHaveLength(calls));
    await server.stop('SIGTERM');
  }
  here.clear('hold-long');
  expect((await here.call('resume')).json).toMatchObject([{ status: 'completed' }]);
});

test('a run whose own steps fill the memory is set aside, until it is resumed with more or cancelled', async () => {
  const list = JSON.stringify([...Array(100).keys()]);
  const greedy = [
    { id: 'ask', approval: {} },
    { id: 'numbers', value: `\${{ ${list}.flatMap(a => ${list}) }}` },
    { id: 'hoard', for_each: '${{ steps.numbers.slice(0, 1500) }}', value: '${{ steps.numbers.map(n => n + item) }}' },
  ];
  const here = place(
    await releaseOf({
      greedy: { steps: [{ id: 'all', lock: 'desk', steps: greedy }], result: 1 },
      modest: [{ id: 'one', lock: 'desk', value: 1 }],
    }),
  );
  const env = { NODE_OPTIONS: '--max-old-space-size=48' };
  const { id, waiting } = (await here.call('run', 'greedy')).json;
  const behind = (await here.call('run', 'modest')).json;
  await node(here.cwd, [here.bundle, 'approve', waiting[0].id], { env });
  const { server } = await supervise(
    here,
    ({ output }) => expect(output.stderr).toContain(`${id} of greedy is set aside`),
    env,
  );
  await server.stop();

  const copy = place(dirname(here.bundle));
  cpSync(here.state, copy.state, { recursive: true });
  expect((await copy.call('resume')).json).toEqual([]);
  expect((await copy.call('resume', id)).json.status).toBe('completed');

  const cancelled = (await node(here.cwd, [here.bundle, 'cancel', id, '--json'], { env })).json;
  expect(cancelled).toMatchObject({
    status: 'cancelled',
    error: { message: expect.stringContaining('without its `undo`') },
  });
  expect((await here.call('runs', behind.id)).json.status).toBe('completed');
});
