import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { act, place, releaseOf, storeOf } from '../support/runtime.ts';
import { ADMIN, serve } from '../support/server.ts';
import { until } from '../support/wait.ts';

const BACKLOG = 600;
const HOUR = 3_600_000;
const LIST = JSON.stringify([...Array(100).keys()]);
/** Moves the clock of a process by the milliseconds in the file `skew`. */
const SKEW = `
const { readFileSync } = require('node:fs');
const now = Date.now;
Date.now = () => now() + Number(readFileSync('skew', 'utf8'));`;

let release;
beforeAll(async () => {
  const rated = (rate) => ({ effect: 'read', handler: './act.js', rate });
  release = await releaseOf(
    {
      slowly: [{ id: 'call', ...act('slowly', {}, 'slow') }],
      briskly: [{ id: 'call', ...act('briskly', {}, 'brisk') }],
      hourly: [{ id: 'call', ...act('hourly', {}, 'rare') }],
      long: [
        { id: 'nap', sleep: '1h' },
        { id: 'call', ...act('long', {}, 'read') },
      ],
      locked: [
        { id: 'nap', sleep: '1h' },
        { id: 'call', lock: 'desk', ...act('long', {}, 'read') },
      ],
      remind: [{ id: 'nap', sleep: '2h' }],
      naps: [
        { id: 'call', ...act('gate', {}, 'read') },
        { id: 'ask', approval: {} },
        { id: 'nap', sleep: '10ms' },
      ],
      computes: [
        { id: 'numbers', value: `\${{ ${LIST}.flatMap(a => ${LIST}) }}` },
        { id: 'each', for_each: '${{ steps.numbers }}', value: '${{ steps.numbers.filter(n => n == item).length }}' },
      ],
      quick: [{ id: 'call', ...act('quick') }],
    },
    { 'tools/slow.yaml': rated('2/m'), 'tools/brisk.yaml': rated('300/s'), 'tools/rare.yaml': rated('1/h') },
  );
});

function skewed() {
  const here = place(release);
  const setClock = (skew) => {
    writeFileSync(join(here.cwd, 'next'), String(skew));
    renameSync(join(here.cwd, 'next'), join(here.cwd, 'skew'));
  };
  writeFileSync(join(here.cwd, 'skew.cjs'), SKEW);
  setClock(0);
  async function start() {
    const env = { TENON_TOKEN: ADMIN, NODE_OPTIONS: `-r ${join(here.cwd, 'skew.cjs')}` };
    const server = await serve(here.cwd, here.bundle, { env });
    onTestFinished(() => server.stop());
    return server;
  }
  return { here, setClock, start };
}

async function startMany(server, workflow, count = BACKLOG) {
  for (let started = 0; started < count; started += 50) {
    await Promise.all(Array.from({ length: 50 }, () => server.admin.post('/api/runs', { workflow })));
  }
}
/** A request for one run would take it up, so this looks at the list. */
const statusOf = async (server, name) => (await server.admin.get(`/api/runs?name=${name}&limit=1`)).body[0].status;
async function counter(here) {
  await here.open();
  const store = storeOf(here);
  return (where) => store.prepare(`SELECT count(*) AS count FROM runs WHERE ${where}`).all()[0].count;
}

test('runs behind a rate wait in the store, and hold up no timer after a restart', async () => {
  const { here, setClock, start } = skewed();
  const first = await start();
  await first.admin.run('remind');
  await startMany(first, 'slowly');
  const count = await counter(here);
  await until(() => expect(count('owner IS NOT NULL')).toBeLessThanOrEqual(200));
  await first.stop();
  const second = await start();
  await until(() => expect(second.output.stderr).toContain('taken over'));
  setClock(2 * HOUR);
  await until(async () => expect(await statusOf(second, 'remind')).toBe('completed'));
  expect(count("status = 'completed'")).toBeLessThan(10);
});

test('the runs that wait in the store for a rate all get their turn', async () => {
  const { here, start } = skewed();
  const first = await start();
  await startMany(first, 'briskly', 900);
  const count = await counter(here);
  await until(() => expect(count("status = 'completed'")).toBe(900));
  expect(here.names()).toHaveLength(900);
});

test.each(['long', 'locked'])(
  '%s runs that fill every place hold up no other timer, and go on afterwards',
  async (name) => {
    const { here, setClock, start } = skewed();
    here.set('hold-long');
    const server = await start();
    await server.admin.run('remind');
    await startMany(server, name);
    const count = await counter(here);
    setClock(1.5 * HOUR);
    await until(() => expect(count('owner IS NOT NULL')).toBe(500));
    setClock(2 * HOUR);
    await until(async () => expect(await statusOf(server, 'remind')).toBe('completed'));
    expect(count('owner IS NOT NULL')).toBe(500);
    here.clear('hold-long');
    await until(() => expect(count("status = 'completed'")).toBe(BACKLOG + 1));
  },
);

test('runs that compute for long let another through, also while they are replayed', async () => {
  const { here, start } = skewed();
  const first = await start();
  for (let n = 0; n < 4; n++) await first.admin.post('/api/runs', { workflow: 'computes' });
  expect((await first.admin.run('quick')).status).toBe('completed');
  await first.stop();
  const second = await start();
  await until(() => expect(second.output.stderr).toContain('taken over'));
  expect((await second.admin.run('quick')).status).toBe('completed');
  expect((await counter(here))("name = 'computes' AND status = 'running'")).toBe(4);
});

test('a call counted while the clock was ahead holds its rate for one period only', async () => {
  const { setClock, start } = skewed();
  setClock(24 * HOUR);
  const first = await start();
  await first.admin.run('hourly');
  expect((await first.admin.run('hourly')).status).toBe('waiting');
  await first.stop();
  setClock(0);
  const server = await start();
  await until(async () => {
    const [{ waiting }] = (await server.admin.get('/api/runs?limit=1')).body;
    expect(Date.parse(waiting[0].until)).toBeLessThan(Date.now() + 2 * HOUR);
  });
  setClock(2 * HOUR);
  await until(async () => expect(await statusOf(server, 'hourly')).toBe('completed'));
});

test('a run that moved while the clock was ahead sleeps no longer for it', async () => {
  const { setClock, start } = skewed();
  const server = await start();
  setClock(24 * HOUR);
  const { waiting } = await server.admin.run('naps');
  setClock(0);
  expect((await server.admin.post(`/api/waits/${waiting[0].id}/approve?wait=1m`, {})).body.status).toBe('completed');
  expect((await server.admin.get('/api/stats')).status).toBe(200);
});

test('a clock that jumps ahead takes no run from its living owner', async () => {
  const { here, setClock, start } = skewed();
  here.set('hold-quick');
  const owner = here.launch('run', 'quick');
  await until(() => expect(here.names()).toEqual(['quick']));
  setClock(24 * HOUR);
  const [run] = (await here.call('runs')).json;
  const server = await start();
  expect((await server.admin.get(`/api/runs/${run.id}?wait=100ms`)).body.status).toBe('running');
  here.clear('hold-quick');
  expect(JSON.parse((await owner.ended).stdout).status).toBe('completed');
});
