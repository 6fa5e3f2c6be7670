import { afterAll, describe, expect, test } from 'vitest';
import { modelServer } from '../../support/model-server.ts';
import { probeCatalog } from '../probe.ts';

const model = await modelServer();
afterAll(() => model.close());

const verdict = { type: 'object', required: ['ok'], properties: { ok: { type: 'boolean' } } };
const { workflow, library, withLog } = probeCatalog({
  'tenon.yaml': { models: { default: { provider: 'openai-compatible', model: 'm', url: model.url } } },
  'tools/slow.yaml': { handler: './probe.js', timeout: '50ms' },
  'skills/etiquette.yaml': { description: 'Manners.', steps: [{ id: 'a', value: 'polite' }] },
  'workflows/double.yaml': {
    input: { type: 'object', required: ['n'], properties: { n: { type: 'integer' } } },
    steps: [{ id: 'a', tool: 'write', with: { name: 'double', n: '${{ input.n * 2 }}' } }],
  },
  'workflows/shout.yaml': { input: { type: 'string' }, steps: [{ id: 'a', value: '${{ input.toUpperCase() }}' }] },
  'agents/plain.yaml': {
    instructions: { file: './plain.md' },
    input: { properties: { who: { default: 'Ada', type: 'string' } }, type: 'object' },
  },
  'agents/plain.md': 'Greet ${{ input.who }}.\r\n',
  'agents/typed.yaml': { prompt: 'Is it?', output: verdict },
  'agents/wary.yaml': { prompt: 'Is it?', can_give_up: true },
  'agents/worker.yaml': {
    prompt: 'Work.',
    constraints: ['Never guess.'],
    tools: ['read', 'slow', { tool: 'write', with: { name: 'fixed' } }],
    skills: ['etiquette'],
    workflows: ['double', 'shout'],
    max_turns: 6,
  },
});
const agent = async (name, input = {}) => withLog(await library().run(name, input, { kind: 'agent' }));
const results = ({ messages }) => messages.filter(({ role }) => role === 'tool').map(({ content }) => content);

describe('one call', () => {
  test('gives text, and is prompted with its input', async () => {
    const requests = model.script('Hello.');
    expect(await agent('plain')).toMatchObject({ status: 'completed', output: 'Hello.' });
    expect(requests[0].messages).toEqual([
      { role: 'system', content: 'Greet Ada.' },
      { role: 'user', content: '{"who":"Ada"}' },
    ]);
    expect(requests[0].tools).toBeUndefined();
  });

  test('repairs an answer that does not fit, twice at most', async () => {
    const requests = model.script('Sure!', '{"ok": 1}', '```json\n{"ok": true}\n```');
    expect((await agent('typed')).output).toEqual({ ok: true });
    expect(requests[2].messages.at(-1).content).toMatch(/ok.*boolean/);
    const spent = model.script('a', '', 'c', '{"ok": true}');
    expect((await agent('typed')).error.code).toBe('invalid_output');
    expect(spent).toHaveLength(3);
  });

  test('finds JSON in a fence beside a sentence, unless there are two', async () => {
    const fenced = (ok) => `\`\`\`json\r\n{"ok": ${ok}}\r\n\`\`\``;
    const requests = model.script(
      `${fenced(false)}\nOr:\n${fenced(false)}`,
      `Here it is:\n${fenced(true)}\nAnything else?`,
    );
    expect((await agent('typed')).output).toEqual({ ok: true });
    expect(requests).toHaveLength(2);
  });

  test('is told how to stop and report if it has can_give_up', async () => {
    const requests = model.script('STOP_AND_REPORT: no data');
    expect((await agent('wary')).error).toMatchObject({ code: 'gave_up', message: 'no data' });
    expect(requests[0].messages[0].content).toContain('STOP_AND_REPORT:');
  });

  const inPlace = workflow(`
input: { type: object, required: [photo], properties: { photo: { type: string } } }
steps:
  - { id: room, value: kitchen }
  - id: look
    agent:
      prompt:
        - role: user
          content:
            - text: Is this a {{ steps.room }}?
            - image: "{{ input.photo }}"
      output: ${JSON.stringify(verdict).replaceAll('{', '{ ')}
  - id: say
    with: { fine: "{{ steps.look.ok }}" }
    agent: { prompt: "Fine: {{ input.fine }}" }`);
  test('is written in place, with an image', async () => {
    const requests = model.script('{"ok":true}', 'done');
    expect((await inPlace({ photo: 'data:image/png;base64,AAAA' })).output).toBe('done');
    expect(requests[0].messages[1].content).toEqual([
      { type: 'text', text: 'Is this a kitchen?' },
      { type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } },
    ]);
    expect(requests[1].messages).toEqual([{ role: 'user', content: 'Fine: true' }]);
    expect((await inPlace({ photo: '/etc/passwd' })).error.code).toBe('invalid_request');
  });
});

describe('the loop', () => {
  test('composes tools, skills and workflows, and restates the constraints', async () => {
    const calls = [
      ['double', { n: 2 }],
      ['shout', { input: 'hi' }],
      ['etiquette', {}],
    ];
    const requests = model.script({ calls: [['write', { n: 1 }]] }, { calls }, 'Done.');
    const run = await agent('worker');
    expect(run).toMatchObject({ output: 'Done.', names: ['fixed', 'double'] });
    const reminder = '\n\nThese constraints always hold:\n- Never guess.';
    expect(results(requests[2])).toEqual([`{"n":1}${reminder}`, '{"n":4}', 'HI', `polite${reminder}`]);
    for (const [index, { messages }] of requests.slice(1).entries()) {
      expect(messages.at(-1).content).toContain('Never guess.');
      expect(JSON.stringify(messages).match(/Never guess/g)).toHaveLength(index + 2);
    }
    const write = requests[0].tools.find((tool) => tool.function.name === 'write').function.parameters;
    expect(Object.keys(write.properties)).not.toContain('name');
    expect(write.required).toEqual([]);
  });

  test('lets nothing unfit reach a tool', async () => {
    const calls = [
      ['put', { name: 'unlisted' }],
      ['read', '{"name": '],
      ['read', { name: 7 }],
      ['read', { name: 'a', extra: 1 }],
      ['write', { name: 'mine' }],
      ['read', '[]'],
      ['read', '{"name":"a","n":12345678901234567890}'],
    ];
    const requests = model.script({ calls }, 'Sorry.');
    expect(await agent('worker')).toMatchObject({ status: 'completed', names: [] });
    expect(results(requests[1])).toEqual([
      expect.stringContaining('There is no function "put"'),
      expect.stringContaining('not valid JSON'),
      ...Array(4).fill(expect.stringContaining('Invalid arguments')),
      expect.stringContaining('not valid JSON'),
    ]);
  });

  test('tells the model of a failure, and does not repeat a call that is in doubt', async () => {
    const slow = { calls: [['slow', { name: 'slow', wait: 5000 }]] };
    const requests = model.script({ calls: [['read', { name: 'r', fails: 1 }]] }, slow, slow, 'Stuck.');
    expect((await agent('worker')).names).toEqual(['r', 'slow']);
    expect(results(requests[3])).toEqual([
      expect.stringContaining('Error (boom): r failed'),
      expect.stringContaining('may have had its effect'),
      expect.stringContaining('not made again'),
    ]);
  });

  test('runs reads side by side, and anything else in order', async () => {
    const events = async (first, second) => {
      model.script({ calls: [['read', { name: 'a', ...first }], second] }, 'Done.');
      return (await agent('worker')).log.map(({ event }) => event);
    };
    expect((await events({ meets: 'b' }, ['read', { name: 'b', meets: 'a' }])).slice(0, 2)).toEqual(['call', 'call']);
    // The read takes long enough for a write that wrongly began beside it to show.
    expect(await events({ wait: 300 }, ['write', {}])).toEqual(['call', 'done', 'call', 'done']);
  });

  test('ends at max_turns, with a key of its own for each call', async () => {
    const requests = model.script(...Array(9).fill({ calls: [['write', {}]] }));
    const run = await agent('worker');
    expect(run.error).toMatchObject({ code: 'limit', message: expect.stringContaining('max_turns') });
    expect(requests).toHaveLength(6);
    expect(new Set(run.calls.map(({ key }) => key)).size).toBe(5);
  });

  test('stops and reports before anything else in that turn runs', async () => {
    model.script({
      calls: [
        ['write', {}],
        ['stop_and_report', { reason: 'No access.' }],
      ],
    });
    expect(await agent('worker')).toMatchObject({ error: { code: 'gave_up', message: 'No access.' }, names: [] });
  });

  const budgeted = workflow(`steps: [{ id: a, agent: { prompt: Go., tools: [read], max_turns: 9, max_tokens: 200 } }]`);
  test('ends at max_tokens', async () => {
    model.script(...Array(3).fill({ calls: [['read', { name: 'r' }]] }));
    expect(await budgeted()).toMatchObject({ error: { code: 'limit', step: 'a' }, names: ['r'] });
  });

  const small = workflow(
    `steps: [{ id: a, agent: { prompt: Go., workflows: [shout], max_turns: 9, max_context: 1500 } }]`,
  );
  test('drops the oldest results when the context is full', async () => {
    const shout = (letter) => ({ calls: [['shout', { input: letter.repeat(1000) }]] });
    const requests = model.script(shout('a'), shout('b'), shout('c'), 'Done.');
    expect((await small()).status).toBe('completed');
    expect(results(requests[2]).map((text) => text[0])).toEqual(['A', 'B']);
    expect(results(requests[3]).map((text) => text.slice(0, 8))).toEqual(['[Dropped', '[Dropped', 'CCCCCCCC']);
  });

  const retried = workflow(
    `steps: [{ id: a, retry: { attempts: 2, delay: 0ms }, agent: { prompt: Go., tools: [write], max_turns: 4 } }]`,
  );
  test('keeps a finished write through a retry, whatever turn proposes it again', async () => {
    const write = (name) => ({ calls: [['write', { name }]] });
    model.script(write('x'), { finish: 'length', text: '…' }, write('y'), write('x'), 'Done.');
    expect(await retried()).toMatchObject({ status: 'completed', names: ['x', 'y'] });
  });

  const judged = workflow(`
steps:
  - id: a
    agent:
      prompt: Name a colour.
      judge:
        max: 2
        steps:
          - { id: short, check: result.length < 5, message: "{{ result }} is too long." }`);
  test("sends the judge's failure back, until max", async () => {
    const requests = model.script('purple', 'red');
    expect((await judged()).output).toBe('red');
    expect(requests[1].messages.at(-1).content).toContain('purple is too long.');
    model.script('purple', 'yellow', 'red');
    expect((await judged()).error).toMatchObject({ code: 'limit', message: expect.stringContaining('yellow') });
  });
});
