import { afterAll, describe, expect, test } from 'vitest';
import { modelServer } from '../../support/model-server.ts';
import { probeCatalog } from '../probe.ts';

const model = await modelServer();
afterAll(() => model.close());

// The server counts 100 tokens in and 10 out for each reply, so one costs 0.2, or 0.4 from `backup`.
const settings = (name, more = {}) => ({
  provider: 'openai-compatible',
  model: name,
  url: model.url,
  price: { input: 1000, output: 10_000 },
  ...more,
});
const { workflow, library } = probeCatalog({
  'tenon.yaml': {
    models: {
      default: settings('m'),
      main: settings('main', { fallback: 'backup', attempts: 2 }),
      backup: settings('backup', { attempts: 1, price: { input: 2000, output: 20_000 } }),
      roomy: settings('roomy', { fallback: 'small' }),
      small: settings('small', { max_context: 1000 }),
    },
    limits: { cost_per_run: 2 },
  },
  'agents/helper.yaml': { prompt: 'Help.', tools: ['read'], max_turns: 20 },
  'agents/thrifty.yaml': { prompt: 'Help.', tools: ['read'], max_turns: 9, max_tokens: 150 },
  'agents/wordy.yaml': { prompt: 'word '.repeat(500) },
  'workflows/fan.yaml': { steps: [{ id: 'each', for_each: [1, 2, 3], concurrency: 3, agent: { prompt: 'Help.' } }] },
  'workflows/wide.yaml': {
    steps: [{ id: 'each', for_each: [1, 2, 3], concurrency: 3, agent: { prompt: 'word '.repeat(300) } }],
  },
  'workflows/tolerant.yaml': {
    steps: [{ id: 'a', agent: 'helper', retry: { attempts: 3, delay: '1h' }, fallback: { value: 'none' } }],
  },
  'workflows/long.yaml': { steps: [{ id: 'a', value: 'word '.repeat(1000) }] },
});
const agent = (keys) => workflow(`steps: [{ id: a, agent: { prompt: Go., max_turns: 20, ${keys} } }]`);
const calling = (...names) => ({ calls: names.map((name) => [name, /read|write/.test(name) ? { name } : {}]) });
const reads = (count) => Array(count).fill(calling('read'));
const limit = (text) => ({ code: 'limit', message: expect.stringContaining(text) });
const results = ({ messages }) => messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
const events = async ({ id }, wanted) => (await library().timeline(id)).filter(({ type }) => type === wanted);

describe('a budget', () => {
  const exact = agent('tools: [read], max_tokens: 330, max_cost: 0.6');
  test('may be used up exactly, and refuses the request that would pass it', async () => {
    model.script(...reads(2), 'Done.');
    expect((await exact()).output).toBe('Done.');
    const requests = model.script(...reads(9));
    expect((await exact()).error).toMatchObject(limit('used 330 tokens, its next request needs at least'));
    expect(requests).toHaveLength(3);
  });

  const cheap = agent('tools: [write], max_cost: 0.35');
  test('acts on nothing in the reply that passes it', async () => {
    model.script(calling('write'), calling('write'));
    expect(await cheap()).toMatchObject({ error: limit('cost 0.4, and max_cost is 0.35'), names: ['write'] });
  });

  const nested = agent('agents: [helper, wordy], tools: [write], max_tokens: 400');
  test('covers a called agent, and ends the caller before its other calls', async () => {
    const requests = model.script(calling('helper', 'write'), ...reads(9));
    expect(await nested()).toMatchObject({ error: limit('max_tokens is 400'), names: ['read', 'read'] });
    expect(requests).toHaveLength(3);
  });

  test('ends the caller too when it refuses the first request of a called agent', async () => {
    const requests = model.script(calling('wordy', 'write'), 'Done.');
    expect(await nested()).toMatchObject({ error: limit('max_tokens is 400'), names: [] });
    expect(requests).toHaveLength(1);
  });

  const tolerant = agent('workflows: [tolerant], tools: [write], max_tokens: 400');
  test('is not lifted by a retry or a fallback between the two agents', async () => {
    model.script(calling('tolerant', 'write'), ...reads(9));
    expect(await tolerant()).toMatchObject({ error: limit('max_tokens is 400'), names: ['read', 'read'] });
  });

  const generous = agent('agents: [thrifty], max_tokens: 5000');
  test("of a called agent is that agent's own, so the caller hears of it and goes on", async () => {
    const requests = model.script(calling('thrifty'), calling('read'), 'Alone, then.');
    expect((await generous()).output).toBe('Alone, then.');
    expect(results(requests[2])).toEqual([expect.stringMatching(/Error \(limit\).*max_tokens is 150/)]);
  });

  const parallel = agent('workflows: [fan], max_cost: 0.7');
  const wide = agent('workflows: [wide], max_tokens: 800');
  test('is shared by agents in parallel, which cannot each take what is left', async () => {
    model.script(calling('fan'), 'a', 'b', 'c', 'Done.');
    expect((await parallel()).error).toMatchObject(limit('cost 0.8, and max_cost is 0.7'));
    const requests = model.script(calling('wide'), 'a', 'b', 'c', 'Done.');
    expect((await wide()).error).toMatchObject(limit('its next request needs at least 300 more'));
    expect(requests.length).toBeLessThan(4);
  });

  const judged = agent('max_tokens: 300, judge: { max: 5, steps: [{ id: j, agent: helper }] }');
  const lenient = agent('max_tokens: 300, judge: { max: 5, steps: [{ id: j, workflow: tolerant }] }');
  test('covers a judge, whose failure is then no feedback', async () => {
    for (const run of [judged, lenient]) {
      const requests = model.script('Answer.', ...reads(9));
      expect((await run()).error).toMatchObject(limit('max_tokens is 300'));
      expect(requests).toHaveLength(2);
    }
  });

  const many = workflow(`steps: [{ id: a, for_each: [1, 2, 3, 4, 5, 6], agent: helper }]`);
  const caught = workflow(`
steps: [{ id: a, agent: { prompt: Go., agents: [helper], tools: [write], max_turns: 9 }, fallback: { value: enough } }]`);
  test("of the run covers all its agents, and leaves the workflow's own fallback to run", async () => {
    const requests = model.script(
      ...Array(6)
        .fill([calling('read'), 'Done.'])
        .flat(),
    );
    expect((await many()).error).toMatchObject(limit('The run cost 2,'));
    expect(requests).toHaveLength(10);
    model.script(calling('helper', 'write'), ...reads(20));
    expect(await caught()).toMatchObject({ output: 'enough', names: Array(9).fill('read') });
  });
});

describe('a fallback', () => {
  const failing = (status) => ({ status, headers: { 'retry-after': '1' }, body: { error: { message: 'No.' } } });
  const asked = (requests) => requests.map((request) => request.model);

  const backed = agent('model: main, tools: [write]');
  test('takes one turn at its own price, and the conversation and its calls stand', async () => {
    const requests = model.script(calling('write'), failing(503), calling('write'), 'Done.');
    const run = await backed();
    expect(run).toMatchObject({ output: 'Done.', names: ['write', 'write'] });
    expect(asked(requests)).toEqual(['main', 'main', 'backup', 'main']);
    expect(requests[2].messages).toEqual(requests[1].messages);
    expect(results(requests[3])).toHaveLength(2);
    expect(await events(run, 'retrying')).toMatchObject([{ model: 'backup', delay: 0 }]);
    expect(await events(run, 'replied')).toMatchObject([
      { model: 'main', cost: 0.2 },
      { model: 'backup', cost: 0.4 },
      { model: 'main', cost: 0.2 },
    ]);
  });

  test('is not asked after a failure that will not pass', async () => {
    const requests = model.script(failing(400), 'Done.');
    expect((await backed()).status).toBe('failed');
    expect(asked(requests)).toEqual(['main']);
  });

  test('that cannot be used leaves the first model its attempts', async () => {
    const requests = model.script(failing(429), failing(401), failing(429), 'Done.');
    expect((await backed()).error.code).toBe('rate_limited');
    expect(asked(requests)).toEqual(['main', 'backup', 'main']);
  });

  const cramped = agent('model: roomy, workflows: [long]');
  const oversized = workflow(`steps: [{ id: a, agent: { model: roomy, prompt: ${'word '.repeat(1000)} } }]`);
  test('is sent no more than its max_context, and is passed over if the prompt does not fit', async () => {
    const requests = model.script(calling('long'), failing(503), 'Done.');
    expect((await cramped()).output).toBe('Done.');
    expect(results(requests[1])[0]).toHaveLength(5000);
    expect(results(requests[2])[0].length).toBeLessThan(4000);
    const second = model.script(failing(503), 'Done.');
    expect((await oversized()).output).toBe('Done.');
    expect(asked(second)).toEqual(['roomy', 'roomy']);
  });
});
