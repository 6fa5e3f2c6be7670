import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { place, releaseOf, step, tool } from '../../../support/runtime.ts';
import { serve } from '../../../support/server.ts';
import { until } from '../../../support/wait.ts';

const WORKFLOWS = {
  pay: [{ id: 'go', wait: { event: 'go' } }, step('pay')],
  busy: [step('first'), step('pay')],
};
const input = { type: 'object', required: ['name'], properties: { name: { type: 'string' } } };
const withSettings = (text) => releaseOf(WORKFLOWS, { 'tools/write.yaml': tool({ input }), 'tenon.yaml': text });
const withPolicy = (fields) => withSettings(`policies: [{ tools: [write], if: "input.name == 'pay'", ${fields} }]`);

let open;
let denying;
let holding;
beforeAll(async () => {
  [open, denying, holding] = await Promise.all([
    withSettings(''),
    withPolicy('name: freeze, then: deny, reason: Incident.'),
    withPolicy('name: second_look, then: approve, approvers: [finance]'),
  ]);
});

test('a deny reaches a waiting run, and a run at work in another process', async () => {
  const here = place(open);
  const waiting = (await here.call('run', 'pay')).json;
  here.set('hold-first');
  const busy = here.launch('run', 'busy');
  await until(() => expect(here.names()).toEqual(['first']));

  await here.call('deploy', denying);
  here.clear('hold-first');
  const error = { code: 'denied', message: expect.stringMatching(/freeze.*Incident/), step: 'pay' };
  expect(JSON.parse((await busy.ended).stdout)).toMatchObject({ status: 'failed', error });
  expect((await here.call('send', 'go', waiting.id)).json).toMatchObject({ release: waiting.release, error });
  expect(here.names()).toEqual(['first']);
});

test('an approve holds a call of a waiting run, across a restart and whatever is active by then', async () => {
  const here = place(open);
  const first = await serve(here.cwd, here.bundle);
  onTestFinished(() => first.stop());
  const runs = [await first.admin.run('pay'), await first.admin.run('pay')];
  await here.call('deploy', holding);
  const held = [];
  for (const { id } of runs) {
    await first.admin.post('/api/events', { event: 'go', key: id });
    await until(async () => {
      const { waiting } = (await first.admin.get(`/api/runs/${id}`)).body;
      expect(waiting).toMatchObject([{ policy: 'second_look', approvers: ['finance'], input: { name: 'pay' } }]);
      held.push(waiting[0].id);
    });
  }
  await first.stop();

  const second = await serve(here.cwd, join(holding, 'runtime.mjs'));
  onTestFinished(() => second.stop());
  const approve = async (wait) => (await second.admin.post(`/api/waits/${wait}/approve?wait=1m`, {})).body;
  expect(here.names()).toEqual([]);
  expect(await approve(held[0])).toMatchObject({ status: 'completed', release: runs[0].release });
  await here.call('deploy', denying);
  expect((await approve(held[1])).error.code).toBe('denied');
  expect(here.names()).toEqual(['pay']);
});
