import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { AT_ONCE, begunIn, CALLS, DENY, isBackedUp, queuesRelease } from '../runtime/embedded/queues.ts';
import { place } from '../support/runtime.ts';
import { until } from '../support/wait.ts';
import { deploy, openClient, openLibrary, openRemote, startWorker, useNewNamespace } from './support.ts';

let release, denying;
beforeAll(async () => {
  [release, denying] = await Promise.all([queuesRelease(), queuesRelease(DENY)]);
});

async function setUp(args = []) {
  await useNewNamespace();
  const here = place(release);
  const start = async () => {
    const worker = await startWorker(release, { cwd: here.cwd, args });
    onTestFinished(() => worker.stop());
    return worker;
  };
  const worker = await start();
  const tenon = await openLibrary();
  onTestFinished(() => tenon.close({ grace: 0 }));
  return { here, worker, tenon, start };
}

describe.each([
  ["Temporal's queue", 'shell', 3, ['--concurrency', '3']],
  ['the slots for commands', 'shell', AT_ONCE.shell, []],
  ["a handlers' worker", 'blocking', AT_ONCE.blocking, []],
])('a call that waits in %s', (_, tool, atOnce, args) => {
  async function backedUp() {
    const started = await setUp(args);
    const { id } = await started.tenon.start(`many_${tool}`);
    await until(() => expect(begunIn(started.here)).toHaveLength(atOnce));
    return { ...started, id };
  }

  test('does not begin once a cancel has returned', async () => {
    const { here, tenon, id } = await backedUp();
    const { runtime } = await openRemote();
    onTestFinished(() => runtime.close({ grace: 0 }));
    await runtime.cancel(id, { name: 'admin', administrator: true });
    here.set('go');
    expect(await tenon.follow(id)).toMatchObject({ status: 'cancelled', uncertain: [] });
    expect(begunIn(here)).toHaveLength(atOnce);
  });

  test('does not begin once a deny is deployed', async () => {
    const { here, tenon, id } = await backedUp();
    await deploy(denying);
    here.set('go');
    expect(await tenon.follow(id)).toMatchObject({ error: { code: 'denied' }, uncertain: [] });
    expect(begunIn(here)).toHaveLength(atOnce);
  });
});

test('a worker that stops gives its queued commands back, and the next makes each once', async () => {
  const { here, worker, tenon, start } = await setUp(['--grace', '1m']);
  const { id } = await tenon.start('many_shell');
  await until(() => expect(isBackedUp(here, 'shell')).toBe(true));
  const ended = worker.stop('SIGTERM');
  const client = await openClient();
  onTestFinished(() => client.connection.close());
  await until(async () => {
    const { events } = await client.workflow.getHandle(`tenon/run/${id}`).fetchHistory();
    expect(events.some((event) => event.activityTaskCompletedEventAttributes)).toBe(true);
  });
  here.set('go');
  await ended;
  expect(begunIn(here)).toHaveLength(AT_ONCE.shell);
  await start();
  expect(await tenon.follow(id)).toMatchObject({ status: 'completed', uncertain: [] });
  expect([begunIn(here).length, new Set(begunIn(here)).size]).toEqual([CALLS, CALLS]);
});

test('a second cancel ends a wait in the cleanup', async () => {
  const { tenon } = await setUp();
  const { id } = await tenon.run('cleans_up');
  await tenon.cancel(id);
  await until(async () => expect((await tenon.follow(id)).waiting).toMatchObject([{ step: 'ack' }]));
  await tenon.cancel(id);
  await until(async () => expect((await tenon.follow(id)).status).toBe('cancelled'));
});

// Temporal takes 30 seconds to notice each death.
test.runIf(process.env.TEST_LONG)(
  'a handler that keeps ending its worker is set aside',
  { timeout: 300_000 },
  async () => {
    const { here, worker, tenon, start } = await setUp();
    const { id } = await tenon.start('fatal', {}, { kind: 'tool' });
    await worker.ended;
    await (await start()).ended;
    await start();
    const { waiting } = await tenon.follow(id);
    expect([waiting, begunIn(here).length]).toMatchObject([[{ kind: 'interrupted' }], 3]);
    expect((await tenon.approve(waiting[0].id)).waiting).toMatchObject([{ kind: 'interrupted' }]);
    here.set('mended');
    expect((await tenon.approve((await tenon.follow(id)).waiting[0].id)).output).toBe('mended');
  },
);
