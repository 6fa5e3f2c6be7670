import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { catalog, folder, node, tenon } from '../../support/command.ts';
import { modelServer } from '../../support/model-server.ts';
import { lockAndBuild } from '../../support/release.ts';

const model = await modelServer();
afterAll(() => model.close());

const KEY = 'sk-very-secret-key';
const settings = { model: 'm', url: '${{ env.MODEL_URL }}', api_key: '${{ secrets.MODEL_KEY }}', attempts: 2 };
const files = (provider) => ({
  'tenon.yaml': { models: { default: { provider, ...settings, options: { body: { user: 'u' }, temperature: 1 } } } },
  'workflows/查找.yaml': {
    input: { type: 'object', oneOf: [{ required: ['a'], properties: { a: { type: 'string' } } }] },
    steps: [{ id: 'a', value: '${{ input.a }}' }],
  },
  'agents/a.yaml': { workflows: ['查找'], constraints: ['Be brief.'], max_turns: 3, options: { temperature: 0 } },
});

describe.each(['openai-compatible', 'anthropic'])('%s', (provider) => {
  const directory = catalog(files(provider));
  const isAnthropic = provider === 'anthropic';
  beforeAll(() => lockAndBuild(directory));
  const state = folder();
  const bundle = (args, env = {}) =>
    node(directory, ['dist/runtime.mjs', ...args, '--state', state], {
      env: { MODEL_URL: model.url, MODEL_KEY: KEY, ...env },
    });
  const run = async (env = {}, input = {}) =>
    (await bundle(['run', 'a', '--json', '--input', JSON.stringify(input)], env)).json;

  test('is bundled without the other', () => {
    const text = readFileSync(join(directory, 'dist/runtime.mjs'), 'utf8');
    expect([text.includes('anthropic-version'), text.includes('thought_signature')]).toEqual([
      isAnthropic,
      !isAnthropic,
    ]);
  });

  test('makes parallel calls under a name and a schema that it accepts', async () => {
    const specOf = ({ tools: [tool] }) => tool.function ?? { ...tool, parameters: tool.input_schema };
    const both = (seen) => ({ thinking: 'Hm.', calls: ['x', 'y'].map((a) => [specOf(seen).name, { a }]) });
    const requests = model.script(both, 'Done.');
    const { id, output } = await run({}, { leaked: KEY });
    expect(output).toBe('Done.');
    const [first, second] = requests;
    expect(specOf(first).name).toMatch(/^[\w-]{1,64}$/);
    expect(specOf(first).parameters).toEqual({ type: 'object', properties: { a: { type: 'string' } }, required: [] });
    expect(first).toMatchObject({ model: 'm', temperature: 0, user: 'u' });
    expect(first.headers[isAnthropic ? 'x-api-key' : 'authorization']).toContain(KEY);
    expect(JSON.stringify(first.messages)).not.toContain(KEY);
    const told = isAnthropic
      ? [
          { content: [{ type: 'thinking', signature: 'signed' }, { id: 'toolu_0' }, { id: 'toolu_1' }] },
          { content: [{ tool_use_id: 'toolu_0', content: 'x' }, { tool_use_id: 'toolu_1' }, { type: 'text' }] },
        ]
      : [{ tool_call_id: 'call_0', content: 'x' }, { tool_call_id: 'call_1' }];
    expect(second.messages.slice(-told.length)).toMatchObject(told);
    expect((await bundle(['runs', id])).stdout).toMatch(/turn 1 \(\w+, 100 tokens in, 10 out\): proposes 查找/);
  });

  test('waits as long as Retry-After says, and no more often than it may', async () => {
    const limited = { status: 429, headers: { 'retry-after': '0.3' }, body: { error: { message: 'Slow down.' } } };
    const requests = model.script(limited, 'Done.');
    expect((await run()).output).toBe('Done.');
    expect(requests[1].at - requests[0].at).toBeGreaterThanOrEqual(300);
    const spent = model.script(limited, { ...limited, status: 529 }, 'Done.');
    expect((await run()).error.code).toBe('model_unavailable');
    expect(spent).toHaveLength(2);
  });

  test('asks again after a connection is lost in the middle of a reply', async () => {
    const requests = model.script({ isDropped: true }, 'Done.');
    expect([(await run()).output, requests.length]).toEqual(['Done.', 2]);
  });

  test('acts on no reply that was cut off or refused', async () => {
    model.script({ text: 'Half', finish: isAnthropic ? 'max_tokens' : 'length' });
    expect((await run()).error.code).toBe('cut_off');
    model.script(isAnthropic ? { text: 'No.', finish: 'refusal' } : { refusal: 'No.' });
    expect((await run()).error).toMatchObject({ code: 'refused', message: expect.stringContaining('No.') });
  });

  test('names the setting that is wrong, and never the key', async () => {
    const requests = model.script({
      status: 401,
      body: { type: 'error', error: { type: 'auth', message: `Bad ${KEY}` } },
    });
    const { message } = (await run()).error;
    expect(message).toContain('models.default.api_key');
    expect(message).not.toContain(KEY);
    expect((await run({ MODEL_KEY: '' })).error.message).toMatch(/models\.default\.api_key.*MODEL_KEY/);
    expect((await run({ MODEL_URL: 'localhost' })).error.message).toContain('models.default.url');
    expect(requests).toHaveLength(1);
    const gone = await modelServer();
    gone.close();
    expect((await run({ MODEL_URL: gone.url })).error.message).toMatch(/could not be reached.*models\.default\.url/);
  });
});

test('a catalog without agents ships no client', async () => {
  const directory = catalog({ 'tenon.yaml': files('anthropic')['tenon.yaml'] });
  expect((await tenon(directory, ['build'])).code).toBe(0);
  expect(readFileSync(join(directory, 'dist/runtime.mjs'), 'utf8')).not.toContain('anthropic-version');
});
