// `tenon models`, against a server that stands in for a provider.
import { afterAll, expect, test } from 'vitest';
import { freePort } from '../../scripts/free-port.ts';
import { catalog, tenon } from '../support/command.ts';
import { modelServer } from '../support/model-server.ts';

const server = await modelServer();
afterAll(() => server.close());

const KEY = 'sk-very-secret-key';
const local = { provider: 'openai-compatible', model: 'small', url: '${{ env.MODEL_URL }}' };
// No agent uses these models, since people check a model before they write one.
const directory = catalog({
  'tenon.yaml': {
    environments: { dev: {} },
    models: {
      default: {
        ...local,
        model: 'large',
        api_key: '${{ secrets.MODEL_KEY }}',
        fallback: 'spare',
        environments: { dev: local },
      },
      spare: { ...local, provider: 'anthropic', api_key: '${{ secrets.MODEL_KEY }}' },
    },
  },
});
const models = (args, env = {}) =>
  tenon(directory, ['models', ...args], { env: { MODEL_URL: server.url, MODEL_KEY: KEY, ...env } });
const CALL = { calls: [['find_order', { number: 42 }]] };
const WORKING = ['Hello.', CALL, 'In Lisbon.', '{"city": "Paris"}'];
const refusal = (status, message) => ({
  status,
  body: { type: 'error', error: { type: 'invalid_request_error', message } },
});

test('lists the models and what is not set, and sends nothing', async () => {
  const requests = server.script();
  const { stdout, code } = await models([], {
    MODEL_KEY: '',
    MODEL_URL: 'http://ada:hunter2@localhost/v1?key=hunter2',
  });
  expect(stdout.split('\n').map((line) => line.split(/ {2,}/))).toEqual([
    ['NAME', 'PROVIDER', 'MODEL', 'URL', 'FALLBACK', 'NOT SET'],
    ['default', 'openai-compatible', 'large', 'http://localhost/v1', 'spare', 'MODEL_KEY'],
    ['spare', 'anthropic', 'small', 'http://localhost/v1', 'MODEL_KEY'],
    [''],
  ]);
  expect([code, requests]).toEqual([0, []]);
  expect((await models(['default', '--env', 'dev', '--json'], { MODEL_URL: undefined })).json).toEqual([
    { name: 'default', ...local, fallback: null, missing: ['MODEL_URL'] },
  ]);
});

test('refuses an unknown model or environment, and a check of nothing', async () => {
  const results = [
    await models(['constructor']),
    await models(['--env', 'prod']),
    await tenon(catalog(), ['models', '--check']),
  ];
  expect(results.map(({ code, stderr }) => [code, stderr])).toEqual(
    ['has: default, spare.', 'has: dev.', 'no model to check'].map((text) => [2, expect.stringContaining(text)]),
  );
});

test('checks each model with its own client, in the chosen environment', async () => {
  const requests = server.script(...WORKING, ...WORKING);
  const passed = '  answer  passed\n  tools   passed\n  output  passed\n';
  const { code, stdout } = await models(['--check', '--env', 'dev']);
  expect({ code, stdout }).toEqual({
    code: 0,
    stdout: `default: small (openai-compatible)\n${passed}spare: small (anthropic)\n${passed}`,
  });
  expect(requests.map(({ headers }) => headers['x-api-key'])).toEqual([
    ...Array(4).fill(undefined),
    ...Array(4).fill(KEY),
  ]);
  expect(JSON.stringify(requests[2].messages.at(-1))).toContain('Lisbon');
});

test.each([
  ['a missing secret', [], { MODEL_KEY: '' }, ['api_key'], 'Set the environment variable MODEL_KEY'],
  ['a wrong key', [refusal(401, `Bad key ${KEY}`)], {}, ['api_key'], 'Bad key'],
  ['nothing at the URL', [], { MODEL_URL: `http://127.0.0.1:${await freePort()}/v1` }, ['url'], 'ECONNREFUSED'],
  ['an outage', [refusal(503, 'Back soon')], {}, [], 'Back soon'],
])('explains %s, with no retry or fallback', async (_, turns, env, settings, words) => {
  const requests = server.script(...turns);
  const { code, json, stdout, stderr } = await models(['default', '--check', '--json'], env);
  expect(json[0].checks).toMatchObject([
    { check: 'answer', status: 'failed', settings, message: expect.stringContaining(words) },
    { check: 'tools', status: 'skipped' },
    { check: 'output', status: 'skipped' },
  ]);
  expect([code, requests.length]).toEqual([1, turns.length]);
  expect(stdout + stderr).not.toContain(KEY);
});

test('says what a model cannot do, and goes on to the next', async () => {
  server.script(
    'Hi.',
    `I cannot, ${KEY}.`,
    '{"city": 1}',
    'Hi.',
    CALL,
    refusal(400, 'Bad signature'),
    '{"city": "Paris"}',
  );
  const { code, stdout } = await models(['--check']);
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /tools {3}failed {3}Look at model\.\n.*called no tool.*\n.*I cannot.*\n {2}output {2}failed.*\n.*city/,
  );
  expect(stdout).toMatch(/spare.*\n.*passed\n {2}tools {3}failed.*\n.*Bad signature.*\n {2}output {2}passed/);
  expect(stdout).not.toContain(KEY);
});
