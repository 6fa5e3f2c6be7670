import { describe, expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { probeCatalog } from './probe.ts';

const { workflow, library, withLog, release } = probeCatalog({
  'skills/double.yaml': `
input: { type: object, required: [n], properties: { n: { type: integer, minimum: 0 } } }
steps:
  - { id: early, if: input.n == 0, return: -1 }
  - { id: twice, value: "\${{ input.n * 2 }}" }`,
});
const N = 'input: { type: object, required: [n], properties: { n: { type: integer } } }';

describe('order and results', () => {
  const skipping = workflow(`
steps:
  - { id: a, tool: read, with: { name: a, n: 1 } }
  - { id: b, if: steps.a.n > 1, tool: read, with: { name: b } }
  - { id: c, enabled: false, tool: read, with: { name: c } }
  - { id: d, value: null }
result: { a: "{{ steps.a.n }}", b: "{{ steps.b }}", d: "{{ steps.d }}" }`);
  test('a skipped step is absent, and null stays null', async () => {
    const run = await skipping();
    expect(run.output).toStrictEqual({ a: 1, d: null });
    expect(run.names).toEqual(['a']);
  });

  const calling = workflow(`${N}
steps:
  - { id: call, skill: double, with: { n: "{{ input.n }}" } }
  - { id: after, value: "{{ steps.call + 100 }}" }`);
  test('return ends the skill and not its caller', async () => {
    expect((await calling({ n: 0 })).output).toBe(99);
    expect((await calling({ n: 4 })).output).toBe(108);
  });
  test("a skill's input is checked when it is called", async () => {
    const { error } = await calling({ n: -1 });
    expect(error).toMatchObject({ code: 'invalid_input', step: 'call' });
    expect(error.message).toMatch(/double.*\bn\b/);
  });

  const checking = workflow(`${N}
steps:
  - { id: small, check: input.n < 5, code: too_big, message: "{{ input.n }} is too big" }
  - { id: ratio, if: 10 / input.n > 1, value: 1 }`);
  test('a check fails with its code and message', async () => {
    expect((await checking({ n: 7 })).error).toMatchObject({ code: 'too_big', message: '7 is too big', step: 'small' });
  });
  test("a condition's error is not taken for false", async () => {
    expect((await checking({ n: 0 })).error).toMatchObject({ code: 'expression', step: 'ratio' });
  });
});

describe('parallel', () => {
  const graph = workflow(`
steps:
  - id: all
    parallel:
      - { id: sum, value: "{{ steps.slow.n + steps.quick.n }}" }
      - { id: last, after: [slow], tool: read, with: { name: last } }
      - { id: slow, tool: read, with: { name: slow, n: 1, outlasts: quick } }
      - { id: quick, tool: read, with: { name: quick, n: 2 } }`);
  test('each step starts once those that it needs are done', async () => {
    const run = await graph();
    expect(run.output).toEqual({ sum: 3, last: { n: 0 }, slow: { n: 1 }, quick: { n: 2 } });
    const order = run.log.map(({ event, name }) => `${event} ${name}`);
    expect(order.slice(0, 3).sort()).toEqual(['call quick', 'call slow', 'done quick']);
    expect(order.slice(3)).toEqual(['done slow', 'call last', 'done last']);
  });

  const failing = workflow(`
steps:
  - id: all
    parallel:
      - { id: slow, tool: write, with: { name: slow, held: true }, undo: { tool: write, with: { name: unslow } } }
      - { id: bad, tool: read, with: { name: bad, fails: 1, meets: slow } }
      - { id: nap, sleep: 3d }
      - { id: later, after: [slow], tool: read, with: { name: later } }`);
  test('a failure lets calls finish, withdraws waits and starts no more', async () => {
    const started = await failing.start();
    const failure = expect.objectContaining({ type: 'failed', step: 'bad' });
    await until(async () => expect(await library().timeline(started.id)).toContainEqual(failure));
    release(started);
    const run = withLog(await library().follow(started.id));
    expect(run).toMatchObject({ status: 'failed', error: { code: 'boom', step: 'bad' }, waiting: [] });
    expect([...run.names.slice(0, 2).sort(), ...run.names.slice(2)]).toEqual(['bad', 'slow', 'unslow']);
  });
});

describe('switch and split', () => {
  const choosing = workflow(`${N}
steps:
  - id: size
    switch:
      - { id: big, if: input.n > 10, value: big }
      - { id: middling, if: input.n > 5, value: middling }`);
  test.each([
    [20, 'big'],
    [7, 'middling'],
    [1, null],
  ])('%i takes the first arm that holds', async (n, output) => {
    expect(await choosing({ n })).toMatchObject({ status: 'completed', output });
  });

  const splitting = (old, canary) =>
    workflow(`
input: { type: object, required: [people], properties: { people: { type: array, items: { type: string } } } }
steps:
  - id: arm
    for_each: "{{ input.people }}"
    by: "{{ item }}"
    split:
      - { id: old, weight: ${old}, value: 0 }
      - { id: canary, weight: ${canary}, value: 1 }`);
  const [tenth, third] = [splitting(90, 10), splitting(90, 45)];
  test('arms follow the weights, and a growing canary loses nobody', async () => {
    const people = Array.from({ length: 6000 }, (_, index) => `user${index}@example.com`);
    const [before, again, after] = await Promise.all(
      [tenth, tenth, third].map(async (run) => (await run({ people })).output),
    );
    const share = (arms) => arms.filter(Boolean).length / arms.length;
    expect(again).toEqual(before);
    expect(Math.abs(share(before) - 0.1)).toBeLessThan(0.02);
    expect(Math.abs(share(after) - 1 / 3)).toBeLessThan(0.02);
    expect(before.filter((arm, index) => arm > after[index])).toEqual([]);
  });
});

describe('loops', () => {
  const items = workflow(`
steps:
  - id: each
    for_each: [item3, '', '', '']
    as: other
    concurrency: 2
    tool: put
    with: { name: "item{{ index }}", n: "{{ index }}", outlasts: "{{ other }}" }`);
  test('results keep the order of the items, and each item has its own key', async () => {
    const run = await items();
    expect(run.output).toEqual([{ n: 0 }, { n: 1 }, { n: 2 }, { n: 3 }]);
    expect(run.log.at(-1).name).toBe('item0');
    expect(new Set(run.calls.map(({ key }) => key)).size).toBe(4);
  });

  const rounds = workflow(`${N}
steps:
  - id: grow
    repeat: { max: 3, from: 1, until: steps.grow >= input.n }
    value: "{{ previous * 2 }}"
    fallback: { errors: [limit], value: "{{ -previous }}" }`);
  test.each([
    [2, 2],
    [8, 8],
    [9, -8],
  ])('repeating up to %i gives %i', async (n, output) => {
    expect((await rounds({ n })).output).toBe(output);
  });

  const machine = workflow(`${N}
steps:
  - id: life
    max: 6
    states:
      - { id: fix, tool: put, with: { name: fix, n: "{{ visits.fix }}" }, next: [{ to: verify }] }
      - id: verify
        value: "{{ steps.fix.n >= input.n }}"
        next: [{ if: steps.verify, to: done }, { if: input.n < 100, to: fix }]
      - { id: done, value: "{{ previous.id }} {{ visits.verify }}" }`);
  test('states go round until one ends the machine', async () => {
    const run = await machine({ n: 2 });
    expect(run.output).toBe('verify 2');
    expect(new Set(run.calls.map(({ key }) => key)).size).toBe(2);
  });
  test('too many visits and no matching transition are errors', async () => {
    expect((await machine({ n: 3 })).error.code).toBe('limit');
    expect((await machine({ n: 100 })).error.code).toBe('no_match');
  });
});
