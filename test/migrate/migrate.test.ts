import { expect, test } from 'vitest';
import { catalog, read, tenon } from '../support/command.ts';
import { text } from '../support/schemas.ts';
import { everything, migrates, NEW, OLD, object, TOOLS, tool } from './support.ts';

const BLOCK = `# Tells someone.
input: { type: object, required: [n], properties: { n: { type: string } } }
steps:
  - id: send   # the first
<    tool: "sms"  # quoted
>    tool: "sms_v2"  # quoted
    with:
<      phone: \${{ input.n }}   # their own
>      recipient:
>        number: \${{ input.n }}   # their own

      # The text, as it is shown
<      'msg': |
>      'content': |
        Hello,
          you.
    timeout: 5s
result:
<  id: 'It''s \${{ steps.send.id }}, \${{ (steps.send)["id"].length }}'
>  id: 'It''s \${{ steps.send.message.id }}, \${{ (steps.send).message.id.length }}'
`;

test('rewrites arguments, reads and tests, and keeps every other byte', async () => {
  const { directory, mapping, notes } = await migrates({
    'workflows/block.yaml': BLOCK,
    'workflows/windows.yaml': `\uFEFF${BLOCK.replaceAll('\n', '\r\n')}`,
    'workflows/block.test.yaml': `- name: sends
  input: { n: "1" }
  mocks:
<    send: { output: { id: m1 } } # canned
>    send: { output: { message: { id: m1 }, parts: 1 } } # canned
  expect:
    output: { id: "It's m1, 2" }
    calls:
      send:
<        - phone: "1"
>        - recipient:
>            number: "1"
`,
    'workflows/flow.yaml': `steps:
<    - {id: a, tool: sms, with: {msg: hi,   phone: "1"}}
>    - {id: a, tool: sms_v2, with: {content: hi,   recipient: { number: "1" }}}
    - id: b
<      if: steps.a.id != ''
>      if: steps.a.message.id != ''
      value: 1`,
    'workflows/json.yaml': `<{"steps": [{"id": "a", "tool": "sms", "with": {"phone": "1", "msg": "x"}}], "result": 1}
>{"steps": [{"id": "a", "tool": "sms_v2", "with": {"recipient": { "number": "1" }, "content": "x"}}], "result": 1}
`,
  });
  expect(mapping.map(({ side, from, to }) => `${side} ${from} ${to}`).sort()).toEqual([
    'input msg content',
    'input phone recipient.number',
    'output id message.id',
  ]);
  expect(notes).toEqual([]);
  expect((await tenon(directory, ['test'])).code).toBe(0);
  expect((await tenon(directory, ['migrate', 'sms', 'sms_v2', '--json'])).json.changes).toEqual([]);
});

test('keeps anchors that still serve, and writes out those that another tool shares', async () => {
  await migrates(
    {
      'workflows/shared.yaml': `steps:
  - id: a
<    tool: sms
>    tool: sms_v2
    with: &args
<      phone: &phone "1"
<      msg: hi
>      recipient:
>        number: &phone "1"
>      content: hi
  - id: b
<    tool: sms
>    tool: sms_v2
    with: *args
  - id: c
<    tool: sms
>    tool: sms_v2
    with:
      <<: *args
<      msg: *phone
>      content: *phone
  - id: d
    tool: pager
<    with: *args # the same
>    with: # the same
>      phone: '1'
>      msg: hi
  - id: e
    tool: pager
    with: &paged { phone: "2", msg: ho }
  - id: f
<    tool: sms
>    tool: sms_v2
    with:
<      <<: *paged
<      msg: other
>      content: other
>      recipient:
>        number: '2'
result: 1
`,
    },
    [],
    { ...TOOLS, 'tools/pager.yaml': { ...OLD, deprecated: undefined } },
  );
});

test('follows a result wherever it goes, and keeps the output of whatever hands it on', async () => {
  const { notes } = await migrates({
    'skills/wrap.yaml': `input: { type: object, required: [phone, msg], properties: { phone: { type: string }, msg: { type: string } } }
steps:
  - id: send
<    tool: sms
<    with: \${{ input }}
>    tool: sms_v2
>    with:
>      recipient:
>        number: \${{ input.phone }}
>      content: \${{ input.msg }}
>result:
>  id: \${{ steps.send.message.id }}
`,
    'workflows/many.yaml': `steps:
  - id: wrapped
    skill: wrap
    with: { phone: "1", msg: x }
  - id: each
    for_each: [a, b]
<    tool: sms
<    with: "\${{ { phone: item, msg: steps.wrapped.id } }}"
>    tool: sms_v2
>    with:
>      recipient:
>        number: \${{ item }}
>      content: \${{ steps.wrapped.id }}
  - id: pick
    switch:
      - id: maybe
        if: steps.wrapped.id == 'x'
<        tool: sms
<        with: { phone: "1", msg: x }
>        tool: sms_v2
>        with: { recipient: { number: "1" }, content: x }
result:
<  ids: \${{ steps.each.map(sent => sent.id) }}
<  picked: \${{ steps.pick?.id }}
>  ids: \${{ steps.each.map(sent => sent.message.id) }}
>  picked: \${{ steps.pick?.message.id }}
  text: \${{ JSON.stringify(steps.each[0] ?? null) + JSON.stringify(steps.maybe != null) }}
`,
  });
  expect(notes).toEqual([expect.stringMatching(/many.yaml:\d+ uses the output in one piece/)]);
});

test('moves the fields of list items, flattens objects, and sets new arguments', async () => {
  const list = (items) => ({ type: 'array', items });
  await migrates(
    {
      'workflows/w.yaml': `steps:
  - id: a
<    tool: sms
>    tool: sms_v2
    with:
<      options:
<        # how many
<        limit: 3
<      debug: true
>      # how many
>      limit: 3
>      region: \${{ run.actor }}
  - id: b
<    for_each: \${{ steps.a.hits }}
<    value: \${{ item.title }}
>    for_each: \${{ steps.a.found }}
>    value: \${{ item.name }}
`,
    },
    ['--map', 'debug=', '--map', 'output.hits[].title=found[].name', '--set', 'region=${{ run.actor }}'],
    {
      'tools/sms.yaml': tool(
        object({ options: object({ limit: { type: 'integer' } }), debug: { type: 'boolean' } }),
        object({ hits: list(object({ title: text })) }),
      ),
      'tools/sms_v2.yaml': tool(
        object({ limit: { type: 'integer' }, region: text }),
        object({ found: list(object({ name: text, link: text })) }),
      ),
    },
  );
});

test('moves policies, what agents may choose, and the allowed callers', async () => {
  const { notes } = await migrates(
    {
      'tenon.yaml': `models:
  default: { provider: anthropic, model: m, api_key: "\${{ secrets.KEY }}" }
policies:
  - name: home
<    tools: [sms]
<    if: "!input.phone.startsWith('+1')"
>    tools: [sms_v2]
>    if: "!input.recipient.number.startsWith('+1')"
    then: deny
  - name: short
<    tools: [sms, pager]
>    tools: [pager]
    if: input.msg.length > 9
    then: approve
>  - name: short_sms_v2
>    tools: [sms_v2]
>    if: input.content.length > 9
>    then: approve
`,
      'tools/sms.yaml': `input: ${JSON.stringify(OLD.input)}
http: { method: POST, url: "https://sms.example.com/" }
deprecated:
  use: sms_v2
<  allow:
<    - helper
  reason: Old. # why
`,
      'agents/helper.yaml': `instructions: Use sms.
max_turns: 3
tools:
<  - tool: sms
<    with: { phone: "1" }
>  - tool: sms_v2
>    with: { recipient: { number: "1" } }
`,
      'agents/both.yaml': `max_turns: 3
<tools: [sms, sms_v2]
>tools: [sms_v2]
`,
    },
    [],
    { ...TOOLS, 'tools/pager.yaml': { ...OLD, deprecated: undefined } },
  );
  expect(notes).toEqual(['agents/helper.yaml:1 names sms in text for the model.']);
});

test('changes nothing on a dry run, a question, a wrong option or a result that does not validate', async () => {
  const directory = catalog({
    'tools/a.yaml': tool(object({ x: text, y: text })),
    'tools/b.yaml': tool(object({ p: text, r: text })),
    'tools/c.yaml': tool(object({ x: text, y: { ...text, minLength: 5 } })),
    'tools/d.yaml': tool(object({ x: text, y: text, z: { type: 'integer' } })),
    'workflows/fine.yaml': 'steps:\n  - { id: s, tool: a, with: { x: one, y: lengthy } }\n',
    'workflows/w.yaml': 'steps:\n  - { id: s, tool: a, with: { x: one, y: two } }\n',
  });
  const before = everything(directory);
  const cases = [
    [['a', 'b'], 2, 'workflows/fine.yaml:2: the input x has no clear place in b. Give --map x=p or --map x=r'],
    [['a', 'b', '--map', 'x=r', '--dry-run'], 0, '+  - { id: s, tool: b, with: { r: one, p: two } }'],
    [['a', 'b', '--map', 'x=q'], 2, 'the new input has no field q'],
    [['a', 'b', '--map', 'x=p', '--map', 'y=p'], 2, 'another --map already has x=p'],
    [['a', 'c'], 1, 'the catalog would have the errors above'],
    [['a', 'd'], 2, 'the input z is required by d, and nothing fills it. Give --set z=VALUE'],
    [['a', 'a'], 2, 'are both a'],
    [['a', 'nothing'], 2, 'There is no tool "nothing"'],
  ];
  for (const [args, code, message] of cases) {
    const result = await tenon(directory, ['migrate', ...args]);
    expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringContaining(message)]);
  }
  expect((await tenon(directory, ['migrate', 'a', 'b', '--json'])).json).toMatchObject({
    ok: false,
    questions: [{ field: 'x', candidates: ['p', 'r'] }, { field: 'y' }],
  });
  expect(everything(directory)).toEqual(before);
});

test('a field that --set gives is not filled by a guess, and a short name finds its long form', async () => {
  const tools = {
    'tools/sms.yaml': { ...OLD, input: object({ phone: text, ref: text }, ['phone']) },
    'tools/sms_v2.yaml': { ...NEW, input: object({ region: text, line: text, reference: text }, ['region']) },
  };
  const steps = [
    { id: 'send', tool: 'sms', with: { phone: '+15550100', ref: 'a1' } },
    { id: 'done', value: 1 },
  ];
  const directory = catalog({ ...tools, 'workflows/tell.yaml': { steps } });
  const { code, json } = await tenon(directory, ['migrate', 'sms', 'sms_v2', '--set', 'region=eu', '--json']);
  expect(code).toBe(2);
  expect(json.questions).toMatchObject([{ field: 'phone', candidates: ['line'] }]);
});

test('an agent that is handed over to keeps its handoff, and is not dropped for a plain entry', async () => {
  const migrate = async (agents) => {
    const directory = catalog({
      'tenon.yaml': { models: { default: { provider: 'openai-compatible', model: 'm', url: 'http://localhost/' } } },
      'agents/old.yaml': 'prompt: Hello.\ndeprecated: { use: new }\n',
      'agents/new.yaml': 'prompt: Hello.\n',
      'agents/front.yaml': `max_turns: 2\nagents: [${agents}]\n`,
    });
    const { stdout, stderr } = await tenon(directory, ['migrate', 'old', 'new']);
    return { said: stdout + stderr, file: read(directory, 'agents/front.yaml') };
  };
  expect((await migrate('{ agent: old, handoff: true }')).file).toContain('[{ agent: new, handoff: true }]');
  expect(await migrate('{ agent: old, handoff: true }, new')).toEqual({
    said: expect.stringContaining('only one of them has `handoff`'),
    file: expect.stringContaining('agent: old'),
  });
});
