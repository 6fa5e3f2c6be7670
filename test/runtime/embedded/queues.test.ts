import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { place } from '../../support/runtime.ts';
import { serve } from '../../support/server.ts';
import { until } from '../../support/wait.ts';
import { AT_ONCE, begunIn, CALLS, DENY, isBackedUp, queuesRelease } from './queues.ts';

let release, denying;
beforeAll(async () => {
  [release, denying] = await Promise.all([queuesRelease(), queuesRelease(DENY)]);
});

async function start({ cwd, bundle }) {
  const server = await serve(cwd, bundle);
  onTestFinished(() => server.stop());
  return server;
}
const rested = async (server, id) => (await server.admin.get(`/api/runs/${id}?wait=1m`)).body;

async function backedUp(tool, workflow = `many_${tool}`) {
  const here = place(release);
  here.set('hold-gate');
  const server = await start(here);
  const { id } = (await server.admin.post('/api/runs', { workflow })).body;
  await until(() => expect(isBackedUp(here, tool)).toBe(true));
  return { here, server, id };
}

describe.each(Object.keys(AT_ONCE))('a queued call of the %s tool', (tool) => {
  test('does not begin once a cancel has returned', async () => {
    const { here, server, id } = await backedUp(tool);
    await server.admin.post(`/api/runs/${id}/cancel`);
    here.set('go');
    expect(await rested(server, id)).toMatchObject({ status: 'cancelled', uncertain: [] });
    expect(begunIn(here)).toHaveLength(AT_ONCE[tool]);
  });

  test('does not begin once another process has deployed a deny', async () => {
    const { here, server, id } = await backedUp(tool);
    expect((await here.call('deploy', denying)).code).toBe(0);
    here.set('go');
    expect(await rested(server, id)).toMatchObject({ error: { code: 'denied' }, uncertain: [] });
    expect(begunIn(here)).toHaveLength(AT_ONCE[tool]);
  });

  test('does not begin while the server stops, and is made once by the next', async () => {
    const { here, server, id } = await backedUp(tool);
    const ended = server.stop('SIGTERM');
    await until(() => expect(fetch(`${server.url}/healthz`)).rejects.toThrow());
    here.set('go');
    await ended;
    expect(begunIn(here)).toHaveLength(AT_ONCE[tool]);
    expect(await rested(await start(here), id)).toMatchObject({ status: 'completed', uncertain: [] });
    expect([begunIn(here).length, new Set(begunIn(here)).size]).toEqual([CALLS, CALLS]);
  });
});

test("no queued command begins after a sibling's failure", async () => {
  const { here, server, id } = await backedUp('shell', 'beside_failure');
  here.clear('hold-gate');
  await until(async () => expect(JSON.stringify((await here.call('runs', id)).json.timeline)).toContain('gate broke'));
  here.set('go');
  expect(await rested(server, id)).toMatchObject({ error: { code: 'broken' }, uncertain: [] });
  expect(begunIn(here)).toHaveLength(AT_ONCE.shell);
});

test('after a crash only the commands that had begun are interrupted', async () => {
  const { here, server, id } = await backedUp('shell');
  await server.stop();
  const next = await start(here);
  here.set('go');
  expect((await rested(next, id)).waiting).toHaveLength(AT_ONCE.shell);
  expect([begunIn(here).length, new Set(begunIn(here)).size]).toEqual([CALLS, CALLS]);
});

test("a step's timeout leaves only the commands that had begun uncertain, in a replay too", async () => {
  const here = place(release);
  const run = (await here.call('run', 'timed')).json;
  expect(run.uncertain).toHaveLength(AT_ONCE.shell);
  const ended = (await here.call('approve', run.waiting[0].id)).json;
  expect(ended).toMatchObject({ error: { code: 'timeout' }, uncertain: run.uncertain });
});

test('long commands that take every slot do not hold up another tool', async () => {
  const { here, server } = await backedUp('shell');
  here.clear('hold-gate');
  expect((await server.admin.run('after_gate')).status).toBe('completed');
});

test('a second cancel ends a wait in the cleanup, even if both come before the run has had either', async () => {
  const here = place(release);
  const tenon = await here.open();
  const [first, second] = [await tenon.run('cleans_up'), await tenon.run('cleans_up')];
  expect((await tenon.cancel(first.id)).waiting).toMatchObject([{ step: 'ack' }]);
  expect((await tenon.cancel(first.id)).status).toBe('cancelled');
  await Promise.all([tenon.cancel(second.id), tenon.cancel(second.id)]);
  expect((await here.call('runs', second.id)).json.status).toBe('cancelled');
});
