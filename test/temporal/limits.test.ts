import { afterAll, beforeAll, expect, test } from 'vitest';
import { releaseOf } from '../support/runtime.ts';
import { soon } from './soon.ts';
import { call, libraryOn, openClient } from './support.ts';

const given = (properties) => ({ type: 'object', required: Object.keys(properties), properties });
const integer = { type: 'integer' };
const listed = given({ list: { type: 'array', items: integer } });
const FILES = {
  'tools/pad.js': "export default ({ size = 0, text = '' }) => 'é'.repeat(size / 2) + text.length;",
  'tools/pad.yaml': { effect: 'read', handler: './pad.js', output: { type: 'string' } },
};
const pad = (id, args, more = {}) => ({ id, tool: 'pad', with: args, ...more });
const WORKFLOWS = {
  result: { input: given({ size: integer }), steps: [pad('a', { size: '${{ input.size }}' })] },
  passed: [pad('a', { size: 1_200_000 }), pad('b', { text: '${{ steps.a + steps.a }}' })],
  wide: {
    input: listed,
    steps: [
      pad('a', { size: 1_500_000 }),
      pad('b', { text: '${{ steps.a }}' }, { for_each: '${{ input.list }}', concurrency: 20 }),
    ],
  },
  heavy: {
    input: listed,
    steps: [
      {
        id: 'outer',
        lock: 'heavy',
        timeout: '1h',
        steps: [pad('a', { size: 1_900_000 }, { for_each: '${{ input.list }}' })],
      },
      { id: 'ok', approval: { message: 'Go?' } },
    ],
    result: '${{ steps.outer.length }}',
  },
  sudden: {
    input: listed,
    steps: [
      {
        id: 'all',
        for_each: '${{ input.list }}',
        concurrency: 40,
        steps: [pad('a', { size: 1_900_000, text: 'x${{ item }}' }), { id: 'end', value: '${{ steps.a.slice(-2) }}' }],
      },
      { id: 'ok', approval: { message: 'Go?' } },
    ],
    result: '${{ steps.all }}',
  },
  long: {
    input: listed,
    steps: [pad('a', { text: 'x${{ item }}' }, { for_each: '${{ input.list }}', concurrency: 100 })],
    result: '${{ [steps.a.length, steps.a[0], steps.a.at(-1)] }}',
  },
};
const list = (length) => ({ list: Array.from({ length }, (_, n) => n) });

let tenon, client;
beforeAll(async () => {
  tenon = await libraryOn(await releaseOf(WORKFLOWS, FILES));
  client = await openClient();
});
afterAll(() => Promise.all([tenon?.close({ grace: 0 }), client?.connection.close()]));

const countOf = async (query) => (await client.workflow.count(query)).count;
const executionsOf = ({ id }) => countOf(`WorkflowId = 'tenon/run/${id}'`);
const openShelvesOf = ({ id }) =>
  countOf(`WorkflowId STARTS_WITH 'tenon/journal/${id}' AND ExecutionStatus = 'Running'`);

test('a value just below the payload limit passes, and one past it fails its step', async () => {
  expect((await tenon.run('result', { size: 1_990_000 })).output).toHaveLength(995_001);
  expect((await tenon.run('result', { size: 2_200_000 })).error).toMatchObject({
    code: 'limit',
    step: 'a',
    message: 'The result of pad is larger than 2 MB, the most that Temporal holds in one piece.',
  });
  expect((await tenon.run('passed')).error).toMatchObject({
    code: 'limit',
    step: 'b',
    message: expect.stringMatching(/^The input of pad/),
  });
  await expect(tenon.run('pad', { text: 'x'.repeat(2_100_000) })).rejects.toMatchObject({ reason: 'too-large' });
});

test('calls side by side may carry more than one message to Temporal holds', async () => {
  expect((await tenon.run('wide', list(8))).output).toEqual(Array(8).fill('750001'));
});

test('a run with large results continues as new, and keeps its lock, its timeout and its timeline', async () => {
  const run = await tenon.run('heavy', list(10));
  expect(await executionsOf(run)).toBeGreaterThan(1);
  expect(await tenon.approve(run.waiting[0].id)).toMatchObject({ status: 'completed', output: 10 });
  const results = (await tenon.timeline(run.id)).filter(({ type, step }) => type === 'completed' && step === 'a');
  expect(results.map(({ result }) => result.length)).toEqual(Array(10).fill(950_001));
  await soon(async () => expect(await openShelvesOf(run)).toBe(0));
});

test("a run's first results may together be larger than a history", async () => {
  const run = await tenon.run('sudden', list(30));
  const lengths = async () =>
    (await tenon.timeline(run.id)).flatMap(({ type, step, result }) =>
      type === 'completed' && step === 'a' ? result.length : [],
    );
  expect(await lengths()).toEqual(Array(30).fill(950_001));
  expect((await tenon.approve(run.waiting[0].id)).output).toEqual([...Array(10).fill('é2'), ...Array(20).fill('é3')]);
  expect(await lengths()).toHaveLength(30);
  await soon(async () => expect(await openShelvesOf(run)).toBe(0));
});

// It takes Temporal's development server minutes.
test.runIf(process.env.TEST_LONG)('a run of 20,000 calls completes', { timeout: 1_800_000 }, async () => {
  const run = await tenon.run('long', list(20_000));
  expect(run).toMatchObject({ status: 'completed', output: [20_000, '2', '6'] });
  expect(await executionsOf(run)).toBeGreaterThan(2);
  expect((await tenon.timeline(run.id)).filter(({ type }) => type === 'completed')).toHaveLength(20_000);
});

test('a release that cannot work is refused, with each cause', async () => {
  const release = await releaseOf(
    {},
    {
      'tenon.yaml': { limits: { value_bytes: 2 ** 26 } },
      'tools/busy.yaml': { handler: './act.js', rate: '500000/d' },
    },
  );
  for (const command of ['deploy', 'worker']) {
    expect(await call(command, release)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/cannot work on Temporal:\n.*rate of tool busy.*\n.*limits\.value_bytes/),
    });
  }
});
