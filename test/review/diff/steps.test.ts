import { beforeAll, describe, expect, test } from 'vitest';
import { object, reportOf, shown, tool, workflows } from './support.ts';

describe('steps', () => {
  const call = { id: 's', tool: 'look' };
  const [a, b, c] = ['a', 'b', 'c'].map((id) => ({ id, value: 1 }));
  const one = (before, after, ...expected) => [
    [{ id: 's', ...before }],
    [{ id: 's', ...after }],
    expected.map((line) => `changed s ${line}`),
  ];
  const modifier = (before, after, ...expected) => one({ ...call, ...before }, { ...call, ...after }, ...expected);
  const machine = (to) => ({
    max: 5,
    states: [{ ...a, next: [{ if: 'input.go', to }, { to: 'b' }] }, { ...b, next: [{ to: 'c' }] }, c],
  });
  const cases = {
    target: one(call, { tool: 'peek' }, 'tool: look > peek'),
    kind: one({ value: 1 }, { sleep: '1s' }, 'kind: value > sleep', 'sleep: - > 1s', 'value: 1 > -'),
    args: modifier(
      { with: { a: 1, b: { c: 'x' } } },
      { with: { b: { c: 'y' }, 'd.e': 2 } },
      "with.b.c: 'x' > 'y'",
      'with["d.e"]: - > 2',
      'with.a: 1 > -',
    ),
    spread: one(
      { value: '${{ { go: 1, ...input } }}' },
      { value: '${{ { ...input, go: 1 } }}' },
      'value: { go: 1, ...input } > { ...input, go: 1 }',
    ),
    group: one({ steps: [a], result: 1 }, { steps: [a], result: 2 }, 'result: 1 > 2'),
    approval: one(
      { approval: { message: 'a', approvers: ['x', 'y'] } },
      { approval: { message: 'b', approvers: ['x'], form: true } },
      "approval.message: 'a' > 'b'",
      'approval.approvers: [x, y] > [x]',
      'approval.form: - > true',
    ),
    wait: one(
      { wait: { event: 'a' } },
      { wait: [{ event: 'a', key: 'k' }, { event: 'b' }] },
      "wait.key: - > 'k'",
      'wait[1].event: - > b',
    ),
    check: one(
      { check: 'input.go' },
      { check: '!input.go', code: 'no' },
      'check: input.go > !input.go',
      'code: - > no',
    ),
    returns: one({ return: 1 }, { return: 2 }, 'return: 1 > 2'),
    condition: modifier({}, { if: 'input.go' }, 'if: - > input.go'),
    disabled: modifier({}, { enabled: false }, 'enabled: - > false'),
    each: modifier(
      { for_each: [1] },
      { for_each: [2], as: 'n', concurrency: 2 },
      'for_each: [1] > [2]',
      'as: item > n',
      'concurrency: 1 > 2',
    ),
    lock: modifier({ lock: 'a' }, { lock: 'b' }, "lock: 'a' > 'b'"),
    repeat: modifier(
      { repeat: { max: 2 } },
      { repeat: { max: 3, until: 'input.go', from: 0 } },
      'repeat.max: 2 > 3',
      'repeat.until: - > input.go',
      'repeat.from: - > 0',
    ),
    retry: modifier(
      { retry: { attempts: 2, delay: '1s', backoff: 1 } },
      { retry: { attempts: 3, delay: '2s', backoff: 2, errors: ['x'] } },
      'retry.attempts: 2 > 3',
      'retry.delay: 1s > 2s',
      'retry.backoff: 1 > 2',
      'retry.errors: - > [x]',
    ),
    timeout: modifier({ timeout: '1s' }, { timeout: '2s', message: 'm' }, 'timeout: 1s > 2s', "message: - > 'm'"),
    expects: modifier(
      { expect: { type: 'object' } },
      { expect: { type: 'object', properties: {} } },
      'expect (properties): - > {}',
    ),
    fallback: [
      [{ ...call, fallback: { value: 1 } }],
      [{ ...call, fallback: { value: 2, errors: ['x'] } }],
      ['changed s fallback.errors: - > [x]', 'changed s.fallback value: 1 > 2'],
    ],
    undo: [[call], [{ ...call, undo: { tool: 'peek' } }], ['added s.undo']],
    after: [
      [{ id: 's', parallel: [a, b] }],
      [{ id: 's', parallel: [a, { ...b, after: ['a'] }] }],
      ['changed b after: - > [a]'],
    ],
    split: [
      [
        {
          id: 's',
          split: [
            { ...a, weight: 9 },
            { ...b, weight: 1 },
          ],
        },
      ],
      [
        {
          id: 's',
          by: 'k',
          split: [
            { ...a, weight: 5 },
            { ...b, weight: 1 },
          ],
        },
      ],
      ["changed s by: - > 'k'", 'changed a weight: 9 > 5'],
    ],
    states: [
      [{ id: 's', ...machine('b') }],
      [{ id: 's', ...machine('c'), max: 6 }],
      ['changed s max: 5 > 6', 'changed a next: b if input.go; b > c if input.go; b'],
    ],
    inserted: [[a, c], [a, b, c], ['added b value: - > 1']],
    removed: [[a, b, c], [a, c], ['removed b value: 1 > -']],
    reordered: [[a, b, c], [b, c, a], ['changed a position: number 1 of steps > number 3 of steps, after c']],
    nested: [
      [{ id: 's', steps: [a, b] }],
      [{ id: 's', steps: [a], finally: [b] }],
      ['changed b position: number 2 of s.steps, after a > number 1 of s.finally'],
    ],
  };
  let report;
  beforeAll(async () => {
    const input = object({ go: { type: 'boolean' } });
    const tools = { 'tools/look.yaml': tool({ effect: 'read' }), 'tools/peek.yaml': tool({ effect: 'read' }) };
    report = await reportOf({ ...tools, ...workflows(cases, 0, { input }) }, workflows(cases, 1, { input }));
  });

  test.each(Object.keys(cases))('%s', (name) => {
    const { steps } = report.changes.find((change) => change.name === name);
    const lines = steps.flatMap(({ id, action, details }) =>
      (details.length ? shown(details) : ['']).map((line) => `${action} ${id} ${line}`.trim()),
    );
    expect(lines).toEqual(cases[name][2]);
  });
});
