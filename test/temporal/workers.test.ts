import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { act, place, releaseOf, step } from '../support/runtime.ts';
import { strings } from '../support/schemas.ts';
import { until } from '../support/wait.ts';
import { call, deploy, openLibrary, startWorker, useNewNamespace } from './support.ts';

const named = (id, using?) => ({ id, ...act(`\${{ input.n }}-${id}`, {}, using) });
const versioned = (version, files = {}) =>
  releaseOf(
    {
      three: { input: strings('n'), steps: [named('a'), { id: 'gate', ...act('gate', {}, 'put') }, named('b')] },
      held: [step('held'), step('after')],
      asks: [
        { id: 'ok', approval: { message: 'Go?' } },
        { id: 'which', tool: 'version' },
      ],
    },
    {
      'tools/version.yaml': { handler: './version.js' },
      'tools/version.js': `export default () => ${version};`,
      ...files,
    },
  );

let one, two, here, tenon, workers;
const start = (release = one) => startWorker(release, { cwd: here.cwd });
beforeAll(async () => {
  [one, two] = await Promise.all([versioned(1), versioned(2), useNewNamespace()]);
  here = place(one);
  workers = await Promise.all([start(), start()]);
  tenon = await openLibrary();
});
afterAll(() => Promise.all([tenon?.close({ grace: 0 }), ...(workers ?? []).map((worker) => worker.stop())]));

test('killing one of two workers amid 200 runs loses none, and doubles no effect', { timeout: 400_000 }, async () => {
  here.set('hold-gate');
  for (let n = 0; n < 20; n++) here.set(`hold-${n}-a`);
  const started = await Promise.all(Array.from({ length: 200 }, (_, n) => tenon.start('three', { n: String(n) })));
  await expect
    .poll(() => here.names().filter((name) => name === 'gate').length, { timeout: 200_000 })
    .toBeGreaterThan(20);
  await workers.shift().stop();
  for (const name of ['gate', ...Array.from({ length: 20 }, (_, n) => `${n}-a`)]) here.clear(`hold-${name}`);

  const runs = await Promise.all(started.map(({ id }) => tenon.follow(id)));
  const cutOff = runs.filter(({ status }) => status !== 'completed');
  expect(cutOff.length).toBeGreaterThan(0);
  for (const { waiting, uncertain } of cutOff) {
    expect({ waiting, uncertain }).toMatchObject({
      waiting: [{ kind: 'interrupted' }],
      uncertain: [{ tool: 'write' }],
    });
  }
  const writes = () => here.names().filter((name) => name !== 'gate');
  expect(new Set(writes()).size).toBe(writes().length);
  // The idempotent call was made again, and under the same key.
  const gates = here.effects().filter(({ name }) => name === 'gate');
  expect(gates.length).toBeGreaterThan(new Set(gates.map(({ run }) => run)).size);
  expect(new Set(gates.map(({ key }) => key)).size).toBe(new Set(gates.map(({ run }) => run)).size);

  // On a very busy machine a living worker can miss its heartbeat, and then the question comes again.
  const finish = async (run) =>
    run.status === 'waiting' ? finish(await tenon.approve(run.waiting[0].id)) : run.status;
  expect(new Set(await Promise.all(cutOff.map(finish)))).toEqual(new Set(['completed']));
  expect(new Set(writes()).size).toBe(400);
});

test('a run waits through a deploy and a revert, and ends on its own release', async () => {
  const [first, early] = [await tenon.run('asks'), await tenon.run('asks')];
  const deployed = await deploy(two);
  expect(deployed).toMatchObject({ changed: true, previous: first.release, staying: [{ count: 2 }] });
  const second = await tenon.run('asks');
  expect(second.release).toBe(deployed.release);
  expect((await tenon.approve(early.waiting[0].id)).output).toBe(1);
  await deploy(one);
  expect((await tenon.run('asks')).release).toBe(first.release);
  expect(await tenon.approve(second.waiting[0].id)).toMatchObject({ output: 2, release: deployed.release });
  expect(await tenon.approve(first.waiting[0].id)).toMatchObject({ output: 1, release: first.release });
  expect((await call('releases')).json.map(({ via }) => via)).toEqual(['deploy', 'deploy', 'worker']);
});

test("the active release's policies reach a waiting run as soon as the deploy returns", async () => {
  const run = await tenon.run('asks');
  const settings = 'policies: [{ name: freeze, tools: [version], then: deny }]';
  await deploy(await versioned(1, { 'tenon.yaml': settings }));
  expect((await tenon.approve(run.waiting[0].id)).error).toMatchObject({ code: 'denied', data: { policy: 'freeze' } });
});

test('a stop lets a call finish, a restart deploys nothing, and a worker with another release does', async () => {
  const waiting = await tenon.run('asks');
  here.set('hold-held');
  const { id } = await tenon.start('held');
  await until(() => expect(here.names()).toContain('held'));
  const [last] = workers.splice(0);
  const stopping = last.stop('SIGTERM');
  await until(() => expect(last.output.stderr).toContain('Stopping.'));
  here.clear('hold-held');
  expect((await stopping).code).toBe(0);
  // Looking at a run needs no worker.
  expect((await call('runs', '--name', 'asks', '--limit', '1')).json).toMatchObject([
    { id: waiting.id, status: 'waiting' },
  ]);

  workers.push(await start(one));
  expect(workers[0].started.release).toBe(waiting.release);
  expect(await tenon.follow(id)).toMatchObject({ status: 'completed', uncertain: [] });
  await workers.pop().stop();
  workers.push(await start(two));
  expect(workers[0].started.release).toBe(JSON.parse(readFileSync(join(two, 'manifest.json'), 'utf8')).release);
  rmSync(join(two, 'runtime.mjs'));
  writeFileSync(join(two, 'tenon.db'), '');
  expect((await tenon.approve((await tenon.run('asks')).waiting[0].id)).output).toBe(2);
});
