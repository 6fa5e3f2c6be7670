import { afterAll, describe, expect, test } from 'vitest';
import { modelServer } from '../support/model-server.ts';
import { BRIEF, probeCatalog } from './probe.ts';

const model = await modelServer();
afterAll(() => model.close());

const named = { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] };
const step = (id, tool = 'write', more = {}) => ({ id, tool, with: { name: id, ...more } });
const agent = (offers) => ({ prompt: 'Go.', max_turns: 5, ...offers });
const { workflow, library, withLog } = probeCatalog({
  'tenon.yaml': `models: { default: { provider: openai-compatible, model: m, url: "${model.url}" } }`,
  'tools/unfit.yaml': { handler: './probe.js', input: named, output: { type: 'string' } },
  'tools/slow_put.yaml': { handler: './probe.js', idempotent: true, timeout: BRIEF },
  'tools/wipe.yaml': { handler: './probe.js', effect: 'destructive', input: named },
  'skills/order.yaml': { steps: [step('charge'), step('ship', 'write', { fails: 1 })] },
  'skills/session.yaml': { steps: [step('open'), step('query', 'read', { fails: 1 })], finally: [step('close')] },
  'skills/hopeful.yaml': {
    steps: [{ ...step('pay', 'write', { fails: 9, uncertain: true }), fallback: { value: 0 } }],
  },
  'skills/pair.yaml': {
    steps: [step('one'), step('look', 'read', { failsAt: 2 }), step('two')],
    rollback: [step('back')],
  },
  'workflows/guarded.yaml': {
    input: { type: 'object', required: ['ask'], properties: { ask: { type: 'boolean' } } },
    steps: [{ id: 'ok', if: 'input.ask', approval: { approvers: ['ops'] } }, step('all', 'wipe')],
  },
  'agents/first.yaml': agent({
    tools: ['write', 'unfit'],
    skills: ['order', 'session', 'hopeful'],
    workflows: ['guarded'],
  }),
  'agents/second.yaml': agent({ tools: ['write'] }),
  'agents/putter.yaml': agent({ tools: [{ tool: 'slow_put', with: { name: 'put', wait: 60_000 } }] }),
});
const calling = (name, input = {}) => ({ calls: [[name, input]] });
const runAgent = async (name) => withLog(await library().run(name, {}));
const keysOf = (run) => run.calls.map(({ key }) => key);

describe('a retry knows a write by its step and arguments', () => {
  const paying = (lists, keys) =>
    workflow(`
steps:
  - id: all
    retry: { attempts: 2, delay: 1ms }
    steps:
      - { id: pay, for_each: "{{ error == null ? ${lists} }}", tool: write, ${keys} }
      - { id: report, tool: read, with: { name: report, fails: 1 } }`);

  const shifting = paying("['A', 'B'] : ['NEW', 'A', 'B']", 'with: { name: "{{ item }}" }');
  test('when its list shifts, each item is written once, under a key of its own', async () => {
    const run = await shifting();
    expect(run).toMatchObject({ status: 'completed', names: ['A', 'B', 'report', 'NEW', 'report'] });
    expect(new Set(keysOf(run)).size).toBe(4);
  });

  const doubtful = paying(
    "['A'] : ['B', 'A']",
    `with: { name: "{{ item }}", wait: "{{ item == 'A' ? 60000 : 0 }}" }, timeout: ${BRIEF}, fallback: { value: 0 }`,
  );
  test("one item's doubt stays with that item", async () => {
    expect(await doubtful()).toMatchObject({ names: ['A', 'report', 'B', 'report'], uncertain: [{ path: 'pay[0]' }] });
  });

  const equal = paying("['A', 'A'] : ['A', 'A', 'A']", 'with: { name: "{{ item }}" }');
  test('equal calls are counted', async () => {
    expect((await equal()).names).toEqual(['A', 'A', 'report', 'A', 'report']);
  });
});

describe('cleaning up under a retry', () => {
  const migration = workflow(`
steps:
  - id: work
    retry: { attempts: 2, delay: 1ms }
    steps:
      - { id: pause, tool: write, with: { name: pause }, undo: { value: null } }
      - { id: migrate, tool: write, with: { name: migrate, fails: 1 } }
    finally: [{ id: resume, tool: write, with: { name: resume } }]`);
  test('each attempt makes the writes of its finally, under new keys', async () => {
    const run = await migration();
    expect(run.names.join(' ')).toBe('pause migrate resume pause migrate resume');
    expect(new Set(keysOf(run)).size).toBe(5);
  });

  const reopened = workflow('steps: [{ id: a, skill: session, fallback: { skill: session } }]');
  test('a fallback stops rather than run on a write that a finally may have taken back', async () => {
    const run = await reopened();
    expect(run.error).toMatchObject({ code: 'unsafe_retry', message: expect.stringContaining('a/open') });
    expect(run.names.join(' ')).toBe('open query close close');
  });

  const rolledBack = workflow(`
steps:
  - id: all
    retry: { attempts: 3, delay: 1ms }
    steps:
      - { id: both, skill: pair }
      - { id: last, tool: read, with: { name: last, fails: 1 } }`);
  test('so does an attempt that needs a write which the last rollback may or may not have taken back', async () => {
    const run = await rolledBack();
    expect(run.error).toMatchObject({ code: 'unsafe_retry', step: 'both/two' });
    expect(run.names.join(' ')).toBe('one look two last look back one look back');
  });

  const invoiced = workflow(`
steps:
  - id: sale
    retry: { attempts: 2, delay: 1ms }
    steps:
      - { id: invoice, tool: write, with: { name: invoice } }
      - { id: paid, wait: { event: paid, schema: { type: integer } } }
      - { id: ship, tool: write, with: { name: ship, n: "{{ steps.paid.data }}", fails: 1 } }`);
  test('the event that answered a kept write is kept with it', async () => {
    const { id } = await invoiced();
    await library().send('paid', id, { data: 7 });
    const run = withLog(await library().get(id));
    expect(run).toMatchObject({ status: 'completed', output: { n: 7 }, names: ['invoice', 'ship', 'ship'] });
  });

  const leaving = workflow(`
steps:
  - id: booking
    steps: [{ id: book, tool: write, with: { name: book } }, { id: out, return: 1 }]
    undo: { tool: write, with: { name: unbook } }
finally: [{ id: tidy, tool: read, with: { name: tidy, fails: 1 } }]`);
  test('a step that a return ends is undone like any that finished', async () => {
    expect(await leaving()).toMatchObject({ status: 'failed', names: ['book', 'tidy', 'unbook'] });
  });
});

describe('a write that may stand is listed under uncertain', () => {
  const cases = [
    ['its output does not fit', workflow('steps: [{ id: a, tool: unfit, with: { name: a } }]')],
    [
      'its result is not as expected',
      workflow(`
steps:
  - id: a
    tool: write
    with: { name: a }
    expect: { type: object, required: [n], properties: { n: { type: integer, minimum: 5 } } }
    retry: { attempts: 2, delay: 1ms }`),
    ],
    ['it is idempotent and times out', workflow('steps: [{ id: a, tool: slow_put, with: { name: a, wait: 60000 } }]')],
  ];
  test.each(cases)('%s', async (_title, run) => {
    expect(await run()).toMatchObject({ status: 'failed', names: ['a'], uncertain: [{ step: 'a' }] });
  });

  const confirmed = workflow(`
steps: [{ id: a, tool: put, with: { name: a, fails: 1, uncertain: true }, retry: { attempts: 2, delay: 1ms } }]`);
  test('unless a later attempt has finished it under the same key', async () => {
    const run = await confirmed();
    expect(run).toMatchObject({ status: 'completed', names: ['a', 'a'], uncertain: [] });
    expect(new Set(keysOf(run)).size).toBe(1);
  });
});

describe('agents', () => {
  test.each([
    ['whose output did not fit', 'first', calling('unfit', { name: 'put' })],
    ['that is idempotent and timed out', 'putter', calling('slow_put')],
  ])('do not repeat a write %s', async (_title, name, turn) => {
    const requests = model.script(turn, turn, 'Done.');
    const run = await runAgent(name);
    expect(run).toMatchObject({ output: 'Done.', names: ['put'], uncertain: [{}] });
    expect(requests[2].messages.at(-1).content).toContain('not made again');
  });

  test('keep the finished writes of a failed call when they try it again, and may ask for a second', async () => {
    model.script(calling('order'), calling('order'), calling('order'), 'Done.');
    expect((await runAgent('first')).names.join(' ')).toBe('charge ship ship charge ship');
  });

  test('do not repeat a doubtful write that a fallback has covered up', async () => {
    model.script(calling('hopeful'), calling('hopeful'), 'Done.');
    expect(await runAgent('first')).toMatchObject({ output: 'Done.', names: ['pay'] });
  });

  const relay = workflow('steps: [{ id: help, agent: first, fallback: { agent: second } }]');
  test("keep the first agent's writes in a fallback", async () => {
    const refund = calling('write', { name: 'refund' });
    const givesUp = calling('stop_and_report', { reason: 'Stuck.' });
    model.script(refund, givesUp, refund, calling('write', { name: 'mail' }), 'Done.');
    expect(await relay()).toMatchObject({ output: 'Done.', names: ['refund', 'mail'] });
  });

  test('need no second approval for a step behind an approval', async () => {
    model.script(calling('guarded', { ask: true }), calling('guarded', { ask: false }), 'Done.');
    const { waiting } = await runAgent('first');
    expect(waiting).toMatchObject([{ step: 'guarded/ok', approvers: ['ops'] }]);
    // The approval is skipped in the second call, and the first one's does not cover it.
    const run = withLog(await library().approve(waiting[0].id));
    expect(run).toMatchObject({ names: ['all'], waiting: [{ step: 'guarded/all', tool: 'wipe' }] });
  });

  const approvedBefore = workflow('steps: [{ id: ok, approval: {} }, { id: help, agent: first }]');
  test('are not covered by an approval that came before they chose', async () => {
    model.script(calling('guarded', { ask: false }));
    const run = await library().approve((await approvedBefore()).waiting[0].id);
    expect(withLog(run)).toMatchObject({ names: [], waiting: [{ tool: 'wipe' }] });
  });
});

const looping = workflow(`
steps: [{ id: pay, for_each: [0, 0, 1], tool: write, with: { name: "n{{ index }}", fails: "{{ item }}" } }]`);
test('a failure inside a loop names its item', async () => {
  expect((await looping()).error).toMatchObject({ step: 'pay', path: 'pay[2]' });
});
