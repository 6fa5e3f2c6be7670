// Providers as a user meets them: in a built release, with settings from the environment.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { catalog, folder, node, tenon } from '../../support/command.ts';
import { modelServer } from '../../support/model-server.ts';
import { lockAndBuild } from '../../support/release.ts';

const model = await modelServer();
afterAll(() => model.close());

const KEY = 'sk-very-secret-key';
const settings = { model: 'm', url: '${{ env.MODEL_URL }}', api_key: '${{ secrets.MODEL_KEY }}', attempts: 1 };
const models = {
  default: { provider: 'anthropic', ...settings, attempts: 2 },
  first: {
    provider: 'anthropic',
    ...settings,
    environments: { dev: { provider: 'openai', ...settings, fallback: 'last' } },
  },
  last: { provider: 'google', ...settings },
  unused: { provider: 'openai-compatible', ...settings },
};
const directory = catalog({
  'tenon.yaml': { models, environments: { dev: {} } },
  'workflows/find.yaml': { steps: [{ id: 'a', value: 'found' }] },
  'agents/a.yaml': { workflows: ['find'], constraints: ['Be brief.'], max_turns: 3 },
  'agents/b.yaml': { model: 'first', workflows: ['find'], max_turns: 3 },
});
beforeAll(() => lockAndBuild(directory));

const state = folder();
async function run(args = ['a'], env = {}) {
  const options = { env: { MODEL_URL: model.url, MODEL_KEY: KEY, ...env } };
  return (await node(directory, ['dist/runtime.mjs', 'run', ...args, '--json', '--state', state], options)).json;
}

const MARKS = ['anthropic-version', 'reasoning.encrypted_content', 'x-goog-api-key', 'reasoning_details'];
const clientsIn = (root) => MARKS.map((mark) => readFileSync(join(root, 'dist/runtime.mjs'), 'utf8').includes(mark));

test('a release holds the clients of the models that its agents can reach, and no others', async () => {
  expect(clientsIn(directory)).toEqual([true, true, true, false]);
  const empty = catalog({ 'tenon.yaml': { models: { default: models.default } } });
  expect((await tenon(empty, ['build'])).code).toBe(0);
  expect(clientsIn(empty)).toEqual([false, false, false, false]);
});

test("a broken reply goes to the environment's fallback, which speaks another format", async () => {
  const requests = model.script({ thinking: 'Hm.', calls: [['find', {}]] }, { text: 'Half', breaks: 'end' }, 'Done.');
  expect((await run(['b', '--env', 'dev', '--input', JSON.stringify({ leaked: KEY })])).output).toBe('Done.');
  expect(requests.map(({ url }) => /responses|models/.exec(url)[0])).toEqual(['responses', 'responses', 'models']);
  expect(JSON.stringify(requests[2].contents)).not.toContain(KEY);
});

test('waits as long as Retry-After says, and no more often than it may', async () => {
  const limited = { status: 429, headers: { 'retry-after': '0.3' }, error: 'Slow down.' };
  const requests = model.script(limited, { ...limited, status: 529 }, 'Done.');
  expect((await run()).error.code).toBe('model_unavailable');
  expect(requests).toHaveLength(2);
  expect(requests[1].at - requests[0].at).toBeGreaterThanOrEqual(300);
});

test('names the setting that is wrong, and never the key', async () => {
  const requests = model.script({ status: 401, error: `Bad ${KEY}` });
  const { message } = (await run()).error;
  expect(message).toContain('models.default.api_key');
  expect(message).not.toContain(KEY);
  expect((await run(['a'], { MODEL_KEY: '' })).error.message).toMatch(/models\.default\.api_key.*MODEL_KEY/);
  expect((await run(['a'], { MODEL_URL: 'localhost' })).error.message).toContain('models.default.url');
  expect(requests).toHaveLength(1);
  const gone = await modelServer();
  gone.close();
  expect((await run(['b'], { MODEL_URL: gone.url })).error.message).toMatch(/could not be reached.*models\.first\.url/);
});
