import { expect, test } from 'vitest';
import { CHATS, sweep, WORKFLOWS } from '../../bench/executions/sweep.ts';
import { compile } from '../../src/compiler/compile.ts';
import { Execution } from '../../src/engine/execution.ts';
import { validateWithDefaults } from '../../src/schema/validate.ts';
import { memoryTree } from '../../src/source/memory-tree.ts';

test('generated catalogs break no rule, with a crash, a cancellation, a failure and a stall at every point', async () => {
  const { violations, catalogs } = await sweep(WORKFLOWS, 1, 6_000);
  expect(violations).toEqual([]);
  expect(catalogs).toBeGreaterThan(50);
});

test('overlapping messages to generated chats break no rule, with the same faults', async () => {
  const { violations, catalogs } = await sweep(CHATS, 1, 1_500);
  expect(violations).toEqual([]);
  expect(catalogs).toBeGreaterThan(5);
});

test('the rules of a conversation catch runs that do not take turns', async () => {
  const alone = (start) => new Execution({ ...start, conversation: { id: 'c', key: start.run.id } });
  const { violations } = await sweep(CHATS, 1, 300, alone);
  expect(violations.map(({ rule }) => rule)).toEqual(expect.arrayContaining(['turn', 'order']));
});

test('a finally whose write was cut off, approved and then refused may still have taken a write back', async () => {
  expect(await sweep(WORKFLOWS, 7449, 1)).toMatchObject({ catalogs: 1, violations: [] });
});

test('the rules catch the faults of journal format 1, whose interpreter doubled writes and shared locks', async () => {
  const { violations } = await sweep(WORKFLOWS, 1, 6_000, (start) => new Execution({ ...start, isFormat1: true }));
  expect(violations.map(({ rule }) => rule)).toEqual(
    expect.arrayContaining(['doubled', 'lost', 'finally', 'lock', 'untracked', 'hang', 'cancel', 'budget']),
  );
});

test('a write that format 1 left in doubt is not made again after an upgrade, though its list has shifted', async () => {
  const pay = { id: 'pay', tool: 'pay', with: { id: '${{ item }}' }, fallback: { value: 0 } };
  const steps = [
    { id: 'each', for_each: "${{ error == null ? ['A'] : ['B', 'A'] }}", steps: [pay, { id: 'look', tool: 'look' }] },
  ];
  const { plan } = await compile(
    memoryTree({
      'tenon.yaml': '',
      'tools/pay.yaml': 'command: [pay]',
      'tools/look.yaml': '{ effect: read, command: [look] }',
      'workflows/w.yaml': JSON.stringify({ steps: [{ id: 'all', retry: { delay: '0ms' }, steps }] }),
    }),
  );
  const asked = [];
  const host = {
    conform: validateWithDefaults,
    open: ({ key }) => asked.push(key),
    withdraw() {},
    unlock() {},
    emit() {},
  };
  const run = { id: 'r', key: null, started_at: '', actor: 'a' };
  const target = { kind: 'workflow', name: 'w' };
  const execution = new Execution({ plan, host, target, input: {}, vars: {}, run, now: 0, isFormat1: true });
  execution.start();
  execution.settle('each[0].pay', { error: { code: 'timeout', message: '', uncertain: true } }, 0);
  execution.settle('each[0].look', { error: { code: 'exit_1', message: '' } }, 0);
  execution.upgrade();
  execution.settle('each[0].look', { value: null }, 0);
  expect(asked).toEqual(['each[0].pay', 'each[0].look', 'each[0].look', 'each[1].look']);
});
