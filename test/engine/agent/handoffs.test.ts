import { afterAll, describe, expect, test } from 'vitest';
import { modelServer } from '../../support/model-server.ts';
import { strings } from '../../support/schemas.ts';
import { probeCatalog } from '../probe.ts';

const model = await modelServer();
afterAll(() => model.close());

process.env.HANDOFF_KEY = 'a-key-for-tests';

const handoff = (agent, more = {}) => ({ agent, handoff: true, ...more });
const { library, withLog } = probeCatalog({
  'tenon.yaml': `
models:
  default: { provider: openai-compatible, model: m, url: "${model.url}" }
  claude: { provider: anthropic, model: m, api_key: "\${{ secrets.HANDOFF_KEY }}", url: "${model.url}" }
policies: [{ name: not_billing, tools: write, if: "caller.agent == 'billing'", then: deny, reason: Not you. }]`,
  'tools/wipe.yaml': { handler: './probe.js', effect: 'destructive', input: strings('name') },
  'agents/billing.yaml': {
    description: 'Settles bills.',
    instructions: 'You bill.',
    tools: ['write', 'wipe', 'put'],
    agents: [handoff('legal')],
    max_turns: 4,
  },
  'agents/legal.yaml': { instructions: 'You advise.' },
  'agents/expert.yaml': {
    instructions: 'You know ${{ input.topic }}.',
    prompt: '${{ input.question }}',
    input: strings('topic', 'question'),
  },
  'agents/asker.yaml': { prompt: 'Ask.', agents: [{ agent: 'expert', with: { topic: 'tax' } }], max_turns: 3 },
  'agents/desk.yaml': {
    instructions: 'You route.',
    constraints: ['Never promise.'],
    prompt: [
      { role: 'system', content: 'You are private.' },
      { role: 'user', content: 'My bill is wrong.' },
    ],
    tools: [{ tool: 'write', with: { name: 'fixed-by-author' } }],
    agents: [handoff('billing'), handoff('legal'), handoff('expert', { with: { topic: 'tax' } })],
    max_turns: 2,
  },
  'agents/thinker.yaml': { model: 'claude', agents: [handoff('doer')], max_turns: 1 },
  'agents/doer.yaml': { model: 'claude', instructions: 'You do.' },
  'agents/booker.yaml': { tools: ['write'], workflows: ['book'], max_turns: 2 },
  'workflows/book.yaml': {
    steps: [{ id: 'a', tool: 'write', with: { name: 'book' }, undo: { tool: 'write', with: { name: 'unbook' } } }],
  },
  'agents/picky.yaml': {
    prompt: 'Go.',
    agents: [handoff('legal'), handoff('booker')],
    max_turns: 3,
    judge: { max: 2, steps: [{ id: 'short', check: 'result.length < 9', message: 'Too long.' }] },
  },
});
const run = async (name) => withLog(await library().run(name, {}, { kind: 'agent' }));
const calling = (name, given = {}) => ({ calls: [[name, given]] });
const said = ({ messages }) => messages.map(({ role, content }) => `${role}: ${content ?? ''}`.trim());
const results = ({ messages }) => messages.filter(({ role }) => role === 'tool').map(({ content }) => content);

test('a called agent sees only its own input, and its answer is a result', async () => {
  const requests = model.script(calling('expert', { question: 'How much?' }), 'A tenth.', 'It is a tenth.');
  expect((await run('asker')).output).toBe('It is a tenth.');
  expect(Object.keys(requests[0].tools[0].function.parameters.properties)).toEqual(['question']);
  expect(said(requests[1])).toEqual(['system: You know tax.', 'user: How much?']);
  expect(results(requests[2])).toEqual(['A tenth.']);
});

describe('a handoff', () => {
  test("passes on the conversation without the caller's instructions or fixed arguments, even in the last turn", async () => {
    const requests = model.script(calling('write', { n: 7 }), calling('billing'), 'Refunded.');
    expect((await run('desk')).output).toBe('Refunded.');
    expect(requests).toHaveLength(3);
    expect(said(requests[2])).toEqual([
      'system: You bill.',
      'user: My bill is wrong.',
      'assistant:',
      'tool: {"n":7}',
      'assistant:',
      'tool: The conversation is now with billing.',
    ]);
    expect(JSON.stringify(requests[2])).not.toContain('fixed-by-author');
  });

  test("leaves out the caller's signed reasoning", async () => {
    const requests = model.script({ thinking: 'My instructions say so.', ...calling('doer') }, 'Done.');
    expect(await run('thinker')).toMatchObject({ error: null, output: 'Done.' });
    expect(requests[1].messages[1].content.map(({ type }) => type)).toEqual(['tool_use']);
  });

  test("adds the callee's own prompt", async () => {
    const requests = model.script(calling('expert', { question: 'How much?' }), 'A tenth.');
    expect((await run('desk')).output).toBe('A tenth.');
    expect(said(requests[1])).toEqual(expect.arrayContaining(['user: My bill is wrong.', 'user: How much?']));
  });

  test('follows the other calls of its turn, and only the first is made', async () => {
    const calls = ['legal', 'billing', 'write'].map((name) => [name, {}]);
    const requests = model.script({ calls }, 'Sue.');
    expect(await run('desk')).toMatchObject({ output: 'Sue.', names: ['fixed-by-author'] });
    expect(said(requests[1])[0]).toBe('system: You advise.');
    expect(results(requests[1])).toEqual([
      'The conversation is now with legal.',
      'Only the first handoff of a turn is made.',
      '{"n":0}',
    ]);
  });

  test('goes on down a chain', async () => {
    const requests = model.script(calling('billing'), calling('legal'), 'Sue.');
    expect((await run('desk')).output).toBe('Sue.');
    expect(said(requests[2]).slice(0, 2)).toEqual(['system: You advise.', 'user: My bill is wrong.']);
    expect(results(requests[2])).toHaveLength(2);
  });

  test('keeps approvals and policies, with the callee as the caller', async () => {
    const calls = ['write', 'wipe'].map((name) => [name, { name }]);
    const requests = model.script(calling('billing'), { text: 'It is stale.', calls }, 'Wiped.');
    const held = await run('desk');
    expect(held).toMatchObject({ waiting: [{ tool: 'wipe', rationale: 'It is stale.' }], names: [] });
    expect(withLog(await library().approve(held.waiting[0].id))).toMatchObject({ output: 'Wiped.', names: ['wipe'] });
    expect(results(requests[2])[1]).toMatch(/denied.*Not you/);
  });

  test('that fails goes back to the caller, and a second one repeats no write', async () => {
    const put = calling('put', { name: 'once' });
    const gaveUp = calling('stop_and_report', { reason: 'No access.' });
    const requests = model.script(calling('billing'), put, gaveUp, calling('billing'), put, 'Done.');
    expect(await run('desk')).toMatchObject({ output: 'Done.', names: ['once'] });
    expect(results(requests[3])).toEqual([expect.stringMatching(/^Error \(gave_up\): No access\.\n/)]);
  });

  test('with invalid arguments is not made, and counts as a turn', async () => {
    const requests = model.script(calling('expert'), calling('expert'), 'Never sent.');
    expect((await run('desk')).error.message).toContain('max_turns');
    expect(requests).toHaveLength(2);
    expect(results(requests[1])).toEqual([expect.stringContaining('Invalid arguments')]);
  });

  test("is judged by the caller's judge, and the caller sees the answer that it must mend", async () => {
    const requests = model.script(calling('legal'), 'Sue them all.', 'Sue.');
    expect((await run('picky')).output).toBe('Sue.');
    expect(results(requests[2])).toEqual([expect.stringMatching(/Sue them all\..*Too long\./s)]);
  });

  test('whose answer is sent back is undone, and a second one repeats no write that stands', async () => {
    const work = {
      calls: [
        ['write', { name: 'pay' }],
        ['book', {}],
      ],
    };
    model.script(calling('booker'), work, 'Paid and booked.', calling('booker'), work, 'Booked.');
    expect(await run('picky')).toMatchObject({ output: 'Booked.', names: ['pay', 'book', 'unbook', 'book'] });
  });
});
