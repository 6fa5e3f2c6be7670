import { afterAll, beforeAll, expect, test } from 'vitest';
import { awayFromMidnight, expectCostShown, limitError, pricedRelease } from '../runtime/core/cost.ts';
import { modelServer } from '../support/model-server.ts';
import { call, deploy, openClient, openLibrary, startWorker, text, useNewNamespace } from './support.ts';

const model = await modelServer();
let unlimited, limited, worker, library, client;
beforeAll(async () => {
  unlimited = await pricedRelease(model.url);
  limited = await pricedRelease(model.url, { cost_per_day: 3.1 });
  await useNewNamespace();
  [worker, library, client] = await Promise.all([startWorker(unlimited), openLibrary(), openClient()]);
});
afterAll(() => Promise.all([library?.close({ grace: 0 }), worker?.stop(), client?.connection.close(), model.close()]));

test('runs, their turns and stats have a cost, and no coordinator counts it without a limit', async () => {
  await expectCostShown({ call, text }, model);
  const coordinator = client.workflow.getHandle(`tenon/cost/${new Date().toISOString().slice(0, 10)}`);
  await expect(coordinator.describe()).rejects.toThrow(/not found/);
});

test('limits.cost_per_day counts over workers, binds older releases, and stops only paid requests', async () => {
  await awayFromMidnight();
  model.script('Before the limit.');
  const older = await library.run('twice');
  await deploy(limited);

  // These are more than Temporal lets ask one workflow at once.
  model.script(...Array(30).fill('One of many.'));
  const runs = await Promise.all(Array.from({ length: 30 }, () => library.run('once')));
  expect(runs.map(({ cost }) => cost)).toEqual(Array(30).fill(0.1));
  await worker.stop('SIGTERM');
  worker = await startWorker(limited);
  model.script('The last.');
  expect((await library.run('once')).output).toBe('The last.');

  const requests = model.script('Free.');
  expect((await library.run('stubborn')).error).toMatchObject(limitError('limits.cost_per_day', 3.1));
  await library.approve(older.waiting[0].id);
  expect(await library.follow(older.id)).toMatchObject({
    error: limitError("the active release's limits.cost_per_day", 3.1),
    cost: 0.1,
  });
  expect(requests).toEqual([]);
  expect((await library.run('gratis')).output).toBe('Free.');
});
