import { beforeAll, describe, expect, test } from 'vitest';
import { object, reportOf, tool, workflows } from './support.ts';

const risksOf = (report, name) => report.risks.filter(({ subject }) => subject?.name === name);
const matching = (expected) =>
  expected.map((line) => {
    const [, code, part] = /^(\S+) ?(.*)$/.exec(line);
    return { code, message: expect.stringContaining(part) };
  });

describe('in steps', () => {
  const ask = { id: 'ask', approval: { approvers: ['hr'] } };
  const check = { id: 'ok', check: 'input.n < 10' };
  const pay = { id: 'pay', tool: 'pay' };
  const look = { id: 'look', tool: 'look' };
  const other = { id: 'enough', check: 'input.n > 20', code: 'low' };
  const together = { for_each: [1, 2], concurrency: 2 };
  const states = (...next) => [
    { id: 'm', max: 9, states: [{ ...look, next }, { ...ask, next: [{ to: 'pay' }] }, pay] },
  ];
  const cases = {
    paid_again: [[pay], [pay, { ...pay, id: 'again' }, look], ['new-reach `again` of tool `pay` is new']],
    new_workflow: [null, [pay], ['new-reach tool `pay`, which is a write']],
    by_skill: [
      [look],
      [{ id: 's', skill: 'cleans' }],
      ['new-reach tool `wipe` in skill `cleans` is new, and that tool is destructive'],
    ],
    public_read: [[look], [{ id: 's', tool: 'search' }], ['new-reach `search` is new, and that tool is public']],
    in_undo: [[look], [{ ...look, undo: { tool: 'pay' } }], ['new-reach `pay`']],
    enabled: [[{ id: 'g', enabled: false, steps: [pay] }], [{ id: 'g', steps: [pay] }], ['new-reach `pay`']],
    still_off: [[look], [look, { ...pay, enabled: false }], []],
    tool_grew: [[{ id: 's', tool: 'grows' }], null, []],
    skill_grew: [[{ id: 's', skill: 'grows_too' }], null, []],
    removed: [[check, pay], [pay], ['guard-removed the check `ok` is removed']],
    replaced: [[ask, pay], [{ id: 'ask', value: 1 }, pay], ['guard-removed the approval `ask` is removed']],
    disabled: [
      [{ id: 'g', steps: [ask] }, pay],
      [{ id: 'g', enabled: false, steps: [ask] }, pay],
      ['guard-removed is disabled'],
    ],
    skill_dropped: [[{ id: 's', skill: 'asks' }, pay], [pay], ['guard-removed the approval `ask` in skill `asks`']],
    renamed: [[check, ask, pay], [{ ...check, id: 'fine' }, { ...ask, id: 'sign' }, pay], []],
    grouped: [[ask, pay], [{ id: 'g', steps: [ask, look] }, pay], []],
    added: [[pay], [check, ask, pay], []],
    looser: [[check], [{ ...check, check: 'input.n < 99' }], ['guard-weakened `input.n < 10` to `input.n < 99`']],
    stricter: [[check], [{ ...check, check: 'input.n > 0 && input.n < 10' }], []],
    var_in_check: [[{ ...check, check: 'input.n < vars.cap' }], null, ['guard-weakened `vars.cap` changed']],
    var_in_if: [[{ ...ask, if: 'input.n > vars.most' }], null, ['guard-bypassed `vars.most` changed']],
    more_roles: [[ask], [{ ...ask, approval: { approvers: ['hr', 'intern'] } }], ['guard-weakened intern']],
    any_role: [[ask], [{ ...ask, approval: {} }], ['guard-weakened anyone']],
    conditional: [[ask, pay], [{ ...ask, if: 'input.n > 5' }, pay], ['guard-bypassed only if `input.n > 5`']],
    unconditional: [[{ ...ask, if: 'input.n > 5' }, pay], [ask, pay], []],
    looped: [[ask], [{ ...ask, for_each: [] }], ['guard-bypassed `for_each` of `ask`']],
    caught: [[check], [{ id: 'g', steps: [check], fallback: { value: 1 } }], ['guard-bypassed fallback `g.fallback`']],
    caught_other: [[check], [{ id: 'g', steps: [check], fallback: { value: 1, errors: ['http_500'] } }], []],
    refusal_caught: [
      [ask],
      [{ ...ask, fallback: { value: 1, errors: ['rejected'] } }],
      ['guard-bypassed to carry on if it fails'],
    ],
    waited_out: [[ask], [{ ...ask, timeout: '1s', fallback: { value: 1 } }], ['guard-bypassed the timeout of `ask`']],
    timed_later: [
      [{ ...ask, fallback: { value: 1 } }],
      [{ ...ask, timeout: '1s', fallback: { value: 1 } }],
      ['guard-bypassed the timeout of `ask`'],
    ],
    early_return: [
      [ask],
      [{ id: 'out', if: 'input.n > 5', return: 1 }, ask],
      ['guard-bypassed the return `out` is new'],
    ],
    late_return: [[ask], [ask, { id: 'out', return: 1 }], []],
    other_arm_returns: [
      [{ id: 'w', switch: [{ ...ask, if: 'input.n > 5' }, look] }],
      [
        {
          id: 'w',
          switch: [
            { ...ask, if: 'input.n > 5' },
            { id: 'out', return: 1 },
          ],
        },
      ],
      [],
    ],
    switched: [
      [ask],
      [{ id: 'w', switch: [{ ...look, if: 'input.n > 5' }, ask] }],
      ['guard-bypassed gives way to an earlier arm if `input.n > 5`'],
    ],
    sampled: [
      [ask],
      [
        {
          id: 'w',
          split: [
            { ...look, weight: 9 },
            { ...ask, weight: 1 },
          ],
        },
      ],
      ['guard-bypassed 10% of runs'],
    ],
    swapped: [[ask, pay], [pay, ask], ['guard-bypassed no longer comes before the call `pay`']],
    second_call: [[ask, pay], [{ ...pay, id: 'early' }, ask, pay], ['new-reach `early`']],
    side_by_side: [[ask, pay], [{ id: 'p', parallel: [ask, pay] }], ['guard-bypassed side by side']],
    still_after: [
      [ask, pay],
      [{ id: 'p', parallel: [{ ...pay, after: ['look'] }, { ...look, after: ['ask'] }, ask] }],
      [],
    ],
    branches_swapped: [
      [{ id: 'p', parallel: [check, pay] }],
      [{ id: 'p', parallel: [pay, check] }],
      ['write-changed the step `p` now starts `pay` before `ok`'],
    ],
    reads_swapped: [[{ id: 'p', parallel: [check, look] }, pay], [{ id: 'p', parallel: [look, check] }, pay], []],
    reads_swapped_beside_write: [
      [{ id: 'p', parallel: [pay, check, look] }],
      [{ id: 'p', parallel: [pay, look, check] }],
      [],
    ],
    caught_checks_swapped: [
      [{ id: 'p', parallel: [check, other], fallback: { errors: ['low'], tool: 'pay' } }],
      [{ id: 'p', parallel: [other, check], fallback: { errors: ['low'], tool: 'pay' } }],
      ['guard-bypassed no longer comes before the check `enough`'],
    ],
    locked: [[{ ...pay, for_each: [1, 2] }], [{ ...pay, for_each: [1, 2], lock: 'a' }], []],
    locked_items: [
      [{ ...pay, ...together }],
      [{ ...pay, ...together, lock: 'a' }],
      ['write-changed waits for its turn'],
    ],
    locked_branch: [
      [{ id: 'p', parallel: [check, pay] }],
      [{ id: 'p', parallel: [check, { ...pay, lock: 'a' }] }],
      ['write-changed now runs under the lock of `pay`'],
    ],
    locked_reads: [[{ ...look, ...together }, pay], [{ ...look, ...together, lock: 'a' }, pay], []],
    locked_callees: [
      [
        { id: 's', skill: 'queues', ...together },
        { id: 't', tool: 'queued', ...together },
      ],
      null,
      [],
    ],
    in_finally: [[ask, pay], [{ id: 'g', steps: [ask], finally: [pay] }], ['write-changed under `finally`']],
    shortcut: [
      states({ to: 'ask' }),
      states({ if: 'input.n < 5', to: 'pay' }, { to: 'ask' }),
      ['guard-bypassed the state `look` has another `next`'],
    ],
    reveals: [
      [{ id: 'v', value: '${{ input.n }}' }],
      [{ id: 'v', value: '${{ reveal(input.n) }}' }],
      ['new-reveal `v` has a new `reveal(input.n)`'],
    ],
    revealed_before: [
      [{ id: 'v', value: '${{ reveal(input.n) }}' }],
      [{ id: 'v', value: '${{ reveal(input.n) + 1 }}' }],
      [],
    ],
    expects: [[look], [{ ...look, expect: { 'x-sensitive': false } }], ['sensitive-lifted `steps.look.expect`']],
  };
  let report;
  beforeAll(async () => {
    const input = object({ n: { type: 'number' } });
    report = await reportOf(
      {
        'tenon.yaml': 'vars: { most: 10, cap: 10 }',
        'tools/pay.yaml': tool(),
        'tools/look.yaml': tool({ effect: 'read' }),
        'tools/grows.yaml': tool({ effect: 'read' }),
        'tools/wipe.yaml': tool({ effect: 'destructive' }),
        'tools/search.yaml': tool({ effect: 'read', audience: 'public' }),
        'skills/cleans.yaml': { steps: [{ id: 'w', tool: 'wipe' }] },
        'skills/grows_too.yaml': { steps: [look] },
        'skills/queues.yaml': { steps: [pay] },
        'tools/queued.yaml': tool(),
        'skills/asks.yaml': { steps: [ask] },
        ...workflows(cases, 0, { input }),
      },
      {
        'tenon.yaml': 'vars: { most: 1000, cap: 1000 }',
        'tools/grows.yaml': tool(),
        'skills/grows_too.yaml': { steps: [pay] },
        'skills/queues.yaml': { steps: [{ ...pay, lock: 'a' }] },
        'tools/queued.yaml': tool({ lock: 'b' }),
        ...workflows(cases, 1, { input }),
      },
    );
  });

  test.each(Object.keys(cases))('%s', (name) => expect(risksOf(report, name)).toMatchObject(matching(cases[name][2])));

  test.each(['queues', 'queued'])('a new lock in %s, which concurrent items call, is a risk', (name) =>
    expect(risksOf(report, name)).toMatchObject(matching(['write-changed waits for its turn'])),
  );

  test('what a callee newly does is told once, at the callee', () => {
    expect(risksOf(report, 'grows')).toMatchObject(matching(['new-reach `effect: write`, and has callers']));
    expect(risksOf(report, 'grows_too').map(({ code }) => code)).toEqual(['new-reach']);
  });
});

describe('in tools', () => {
  const marked = (mark) => ({ type: 'string', 'x-sensitive': mark });
  const shared = (properties) => ({ ...object(properties), $defs: { open: marked(false) } });
  const open = { $ref: '#/$defs/open' };
  const cases = {
    to_read: [{}, { effect: 'read' }, ['effect-weakened `effect: write` to `effect: read`']],
    to_write: [{ effect: 'destructive' }, {}, ['effect-weakened']],
    stronger: [{ effect: 'read' }, { effect: 'destructive' }, []],
    idempotent: [{}, { idempotent: true }, ['effect-weakened idempotent']],
    private: [{ audience: 'public' }, {}, ['effect-weakened no longer `audience: public`']],
    secret: [{ secrets: ['A'] }, { secrets: ['A', 'B'] }, ['new-secret `B`']],
    lifted: [{ output: object({ a: {} }) }, { output: object({ a: marked(false) }) }, ['sensitive-lifted `output.a`']],
    born_lifted: [
      null,
      { output: { type: 'array', items: object({ a: marked(false) }) } },
      ['sensitive-lifted `output[].a`'],
    ],
    lifted_again: [
      { output: shared({ a: open }) },
      { output: shared({ a: open, b: open }) },
      ['sensitive-lifted `output.b`'],
    ],
    unmarked: [
      { output: object({ a: marked(true) }) },
      { output: object({ a: {} }) },
      ['sensitive-lifted lost its mark'],
    ],
    renamed: [{ output: object({ a: marked(true) }) }, { output: object({ b: {} }) }, ['sensitive-lifted `output.a`']],
    undeclared: [
      { output: object({ a: marked(true) }) },
      { output: { type: 'object' } },
      ['sensitive-lifted `output.a`'],
    ],
    field_gone: [{ output: object({ a: marked(true), b: {} }) }, { output: object({ b: {} }) }, []],
    field_named_so: [{ output: object({}) }, { output: { ...object({}), properties: { 'x-sensitive': false } } }, []],
  };
  let report;
  beforeAll(async () => {
    const files = (side) =>
      Object.fromEntries(
        Object.entries(cases).flatMap(([name, sides]) =>
          sides[side] ? [[`tools/${name}.yaml`, tool(sides[side])]] : [],
        ),
      );
    report = await reportOf(files(0), files(1));
  });

  test.each(Object.keys(cases))('%s', (name) => expect(risksOf(report, name)).toMatchObject(matching(cases[name][2])));
});

test('in the gate', async () => {
  const calls = { steps: [{ id: 's', tool: 'old' }] };
  const retired = (...allow) => tool({ effect: 'read', deprecated: { allow } });
  const report = await reportOf(
    {
      '.github/workflows/gate.yml': 'on: push',
      '.github/CODEOWNERS': '* @team',
      'tools/old.yaml': retired('a'),
      'workflows/a.yaml': calls,
      'workflows/c.yaml': { steps: [{ id: 'v', value: 1 }] },
      'workflows/c.test.yaml': [{ name: 'runs', expect: { output: 1 } }],
    },
    {
      'tenon.yaml': 'limits: { steps: 5 }',
      '.github/workflows/gate.yml': 'on: workflow_dispatch',
      '.github/workflows/new.yml': 'on: push',
      '.github/CODEOWNERS': null,
      '.github/pull_request_template.md': 'Why?',
      'tools/old.yaml': retired('a', 'b'),
      'workflows/b.yaml': calls,
      'workflows/c.test.yaml': null,
    },
  );
  const parts = [
    'CODEOWNERS',
    'gate.yml',
    'new.yml',
    '`limits.steps` went from 1000000 to 5',
    '`c` has lost its tests',
    '`b` is newly allowed',
  ];
  expect(report.risks).toMatchObject(matching(parts.map((part) => `gate-changed ${part}`)));
});

test('in policies and models, which also affect what depends on them', async () => {
  // biome-ignore lint/suspicious/noThenProperty: a key of the format
  const decided = (name, decision, fields) => ({ name, tools: ['pay'], then: decision, ...fields });
  const policy = (name, fields) => decided(name, 'approve', fields);
  const model = (fields) => ({ default: { provider: 'anthropic', model: 'm', ...fields } });
  const kept = [policy('same'), policy('by_var', { if: 'vars.n > 1' })];
  const report = await reportOf(
    {
      'tenon.yaml': {
        vars: { n: 1 },
        models: model({ api_key: '${{ secrets.A }}' }),
        policies: [
          ...kept,
          policy('gone'),
          decided('softer', 'deny'),
          policy('harder'),
          policy('roles', { approvers: ['hr'] }),
          policy('narrower', { tools: ['pay', 'wipe'] }),
          policy('rarer'),
        ],
      },
      'tools/pay.yaml': tool(),
      'tools/wipe.yaml': tool({ effect: 'destructive' }),
      'tools/apart.yaml': tool(),
      'agents/bot.yaml': { model: 'default', instructions: 'Help.' },
      'workflows/w.yaml': { steps: [{ id: 's', tool: 'pay' }] },
    },
    {
      'tenon.yaml': {
        vars: { n: 2 },
        models: model({ api_key: '${{ secrets.B }}' }),
        policies: [
          ...kept,
          policy('softer'),
          decided('harder', 'deny'),
          policy('roles'),
          policy('narrower'),
          policy('rarer', { if: "run.actor == 'x'" }),
          decided('free', 'allow', { tools: ['wipe'] }),
        ],
      },
    },
  );
  expect(report.risks).toMatchObject(
    matching([
      'guard-removed `gone`',
      'guard-bypassed `narrower` no longer covers `[wipe]`',
      'guard-bypassed `free` newly lets an agent call `[wipe]`',
      'guard-weakened `vars.n` changed',
      'guard-weakened `softer` went from `deny` to `approve`',
      'guard-weakened `roles` may now be decided by anyone',
      'guard-weakened `rarer` now holds if',
      'new-secret model `default`',
    ]),
  );
  expect(report.affected.map(({ name }) => name)).toEqual(['bot', 'pay', 'wipe', 'w']);
});
