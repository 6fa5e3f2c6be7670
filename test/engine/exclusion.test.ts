import { expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { probeCatalog } from './probe.ts';

const { workflow, library, withLog } = probeCatalog();
const events = ({ log }) => log.map(({ event }) => event).join(' ');
const ended = (id) =>
  until(async () => {
    const run = withLog(await library().get(id));
    expect(['running', 'waiting']).not.toContain(run.status);
    return run;
  });

const credits = workflow(`
steps:
  - id: whole
    lock: guard
    steps:
      - { id: each, for_each: [1, 2, 3], concurrency: 3, tool: guarded, with: { name: credit, wait: 20 } }`);
test('steps side by side take turns on a lock that is held around them', async () => {
  const run = await credits();
  expect(run.status).toBe('completed');
  expect(events(run)).toBe('call done call done call done');
});

const crossed = workflow(`
steps:
  - id: whole
    lock: left
    parallel:
      - id: a
        lock: left
        steps:
          - { id: a1, tool: read, with: { name: a, meets: b } }
          - { id: a2, lock: right, value: 1 }
      - id: b
        lock: right
        steps:
          - { id: b1, tool: read, with: { name: b, meets: a } }
          - { id: b2, lock: left, value: 1 }`);
test('a cycle among them is a deadlock', async () => {
  expect((await crossed()).error.code).toBe('deadlock');
});

const order = workflow(`
steps:
  - id: take
    lock: stock
    steps:
      - { id: one, tool: write, with: { name: one }, undo: { tool: write, with: { name: undo one } } }
      - { id: two, tool: write, with: { name: two }, undo: { tool: write, with: { name: undo two } } }
  - { id: ok, approval: {} }`);
const holder = workflow('steps: [{ id: hold, lock: stock, approval: {} }]');
test('undos wait for the lock that was around their steps', async () => {
  const [first, second] = [await order(), await holder()];
  const rejected = withLog(await library().reject(first.waiting[0].id));
  expect(rejected).toMatchObject({ names: ['one', 'two'], waiting: [{ kind: 'lock', lock: 'stock' }] });
  await library().approve(second.waiting[0].id);
  expect(await ended(first.id)).toMatchObject({ status: 'failed', names: ['one', 'two', 'undo two', 'undo one'] });
});

const nested = workflow(`
steps:
  - id: outer
    lock: first
    steps:
      - { id: pay, lock: second, tool: write, with: { name: pay }, undo: { tool: write, with: { name: unpay } } }
      - { id: ok, approval: {} }`);
const reversed = workflow('steps: [{ id: outer, lock: second, steps: [{ id: inner, lock: first, value: 1 }] }]');
test('an undo that would close a cycle runs, and the other step fails', async () => {
  const [first, second] = [await nested(), await reversed()];
  expect(second.waiting).toMatchObject([{ kind: 'lock', lock: 'first' }]);
  await library().reject(first.waiting[0].id);
  expect((await ended(second.id)).error).toMatchObject({ code: 'deadlock', step: 'inner' });
  const { error, names } = await ended(first.id);
  expect([error.code, error.failedUndos, names]).toEqual(['rejected', undefined, ['pay', 'unpay']]);
});

const lingering = workflow(`
steps:
  - id: inner
    steps: [{ id: ok, approval: {} }]
    finally: [{ id: ack, wait: cleaned }]
finally: [{ id: tidy, tool: write, with: { name: tidy } }]`);
test('a second cancellation ends a wait in finally, and the cleaning up further out still runs', async () => {
  const { id } = await lingering();
  expect(await library().cancel(id)).toMatchObject({ status: 'waiting', waiting: [{ step: 'ack' }] });
  await library().cancel(id);
  const run = await ended(id);
  expect(run).toMatchObject({ status: 'cancelled', names: ['tidy'] });
  expect(run.error.message).toContain('Then ack failed too');
});

const quadratic = workflow(`
input: { type: array, items: { type: integer } }
steps:
  - { id: twins, timeout: 1ms, for_each: [1], steps: [{ id: each, for_each: "{{ input }}", value: "{{ input.filter(n => n == item).length }}" }] }`);
test('a few costly steps pause as many cheap ones do, so that a timeout can end them', async () => {
  expect((await quadratic(Array.from({ length: 4_000 }, (_, n) => n))).error.code).toBe('timeout');
});
