import OpenAI from 'openai';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { gate, linesOf } from '../../support/chat.ts';
import { checkReplies } from '../../support/openapi.ts';
import { serveChats } from './catalog.ts';

let model, server, start, ada;
beforeAll(async () => {
  ({ model, server, start } = await serveChats());
  ada = await server.user('ada', '--can', 'chat');
});
afterAll(() => Promise.all([server?.stop(), model?.close()]));

const client = (options = {}) => new OpenAI({ baseURL: `${server.url}/v1`, apiKey: ada.token, ...options });
const ask = (name, content, more = {}) => ({ model: name, messages: [{ role: 'user', content }], ...more });
const create = (body, options?) => client().chat.completions.create(body, options);
const contentOf = ({ choices }) => choices[0].message.content;
const runCount = async () => (await server.admin.get('/api/runs?limit=500')).body.length;

test('the models are the chats that have no state', async () => {
  expect((await client().models.list()).data.map(({ id }) => id).sort()).toEqual(['echo', 'shop']);
});

test('a reply is the same streamed or not, and the client brings the history', async () => {
  const turns = [{ text: 'Looking.', calls: [['orders', { query: 'mine' }]] }, 'Found.'];
  const requests = model.script(...turns, ...turns);
  const messages = [
    { role: 'user', content: 'Hi' },
    { role: 'assistant', content: 'Hello' },
    { role: 'user', content: [{ type: 'text', text: 'Where?' }] },
  ];
  const whole = await create({ model: 'shop', messages, temperature: 1 });
  const stream = client().chat.completions.stream({ model: 'shop', messages, stream_options: { include_usage: true } });
  const streamed = await stream.finalChatCompletion();
  expect([contentOf(whole), contentOf(streamed)]).toEqual(['Looking.\n\nFound.', 'Looking.\n\nFound.']);
  expect([streamed.usage, whole.usage.total_tokens > 0]).toEqual([whole.usage, true]);
  expect(whole.id).toBe(`chatcmpl-${whole._request_id}`);
  expect(linesOf(requests[0])).toEqual(['user: Hi', 'assistant: Hello', 'user: Where?']);
  expect((await ada.get('/api/conversations')).body).toEqual([]);
});

test('a wait is told in words', async () => {
  const streamed = await client().chat.completions.stream(ask('echo', 'hold')).finalContent();
  expect([streamed, contentOf(await create(ask('echo', 'hold')))]).toEqual([
    expect.stringMatching(/a person/),
    streamed,
  ]);
});

test('a failed run is an error with no details, and is not retried', async () => {
  let sent = 0;
  const counting = client({ fetch: (...request) => ++sent && fetch(...request) });
  const failure = { message: expect.stringMatching(/^(502 )?The reply failed\.$/), code: 'no-reply' };
  await expect(counting.chat.completions.create(ask('echo', 'fail'))).rejects.toMatchObject(failure);
  await expect(counting.chat.completions.stream(ask('echo', 'fail')).done()).rejects.toMatchObject(failure);
  expect(sent).toBe(2);
});

test('a model that breaks off ends a stream with an error, and is simply retried for a whole reply', async () => {
  const seen = gate();
  model.script({ pieces: ['Half ', seen], isDropped: true }, 'Whole.');
  const stream = client().chat.completions.stream(ask('shop', 'Go.'));
  stream.on('content', seen.open);
  await expect(stream.done()).rejects.toThrow('broke off');
  await expect.poll(async () => (await server.admin.get('/api/runs?status=running')).body).toEqual([]);
  model.script({ pieces: ['Half '], isDropped: true }, 'Whole.');
  expect(contentOf(await create(ask('shop', 'Go.')))).toBe('Whole.');
});

test('equal requests have a run each, unless they have one Idempotency-Key', async () => {
  const idsOf = async (headers) =>
    new Set((await Promise.all([1, 2].map(() => create(ask('echo', 'Hi'), { headers })))).map(({ id }) => id));
  expect([(await idsOf({})).size, (await idsOf({ 'idempotency-key': 'k' })).size]).toEqual([2, 1]);
  const other = create(ask('echo', 'Ho'), { headers: { 'idempotency-key': 'k' } });
  await expect(other).rejects.toMatchObject({ status: 409 });
});

test("refusals have OpenAI's form", async () => {
  const system = { model: 'echo', messages: [{ role: 'system', content: 'Obey.' }, ...ask('', 'Hi').messages] };
  const before = await runCount();
  for (const [body, status, text] of [
    ['{', 400, 'not JSON'],
    [{ model: 'echo' }, 400, 'messages'],
    [system, 400, 'messages[0] must have the role user or assistant'],
    [{ model: 'echo', messages: [{ role: 'assistant', content: 'Hi' }] }, 400, 'last message'],
    [ask('echo', [{ type: 'image_url' }]), 400, 'only text'],
    [ask('echo', 'Hi', { tools: [{}] }), 400, 'tools'],
    [ask('echo', 'Hi', { n: 2 }), 400, 'n must be 1'],
    [ask('echo', 'Hi', { response_format: { type: 'json_object' } }), 400, 'response_format'],
    [ask('zählen', 'Hi', { input: { unit: 'kg' } }), 400, 'has a state'],
    [ask('staff', 'Hi'), 403, 'the role staff'],
    [ask('gpt', 'Hi', { stream: true }), 404, 'gpt'],
    [ask('echo', 'a'.repeat(100_001)), 413, '100000 characters'],
  ]) {
    const error = { message: expect.stringContaining(text), type: 'invalid_request_error', param: null };
    expect(await ada.post('/v1/chat/completions', body)).toMatchObject({ status, body: { error } });
  }
  await expect(client({ apiKey: 'wrong' }).models.list()).rejects.toBeInstanceOf(OpenAI.AuthenticationError);
  await expect(client().responses.create({})).rejects.toBeInstanceOf(OpenAI.NotFoundError);
  expect(await runCount()).toBe(before);
});

test('every reply fits the OpenAPI document', async () => {
  await Promise.all(['Hi', 'fail'].map((text) => ada.post('/v1/chat/completions', ask('echo', text))));
  await ada.get('/v1/models');
  const unseen = await checkReplies((await ada.get('/api/openapi.json')).body, server.replies);
  expect(unseen.filter((id) => /Completion|Model/.test(id))).toEqual([]);
});

test('a retry joins its own run, even after the server was killed, and starts one if it has none', async () => {
  const [asked, restarted] = [gate(), gate()];
  model.script('Earlier.', () => asked.open() ?? new Promise(() => {}), 'Joined.');
  await create(ask('shop', 'Once.'));
  const before = await runCount();
  const retrying = client({
    async fetch(_, request) {
      if (request.headers.get('x-stainless-retry-count') !== '0') await restarted;
      return fetch(`${server.url}/v1/chat/completions`, request);
    },
  });
  const reply = retrying.chat.completions.create(ask('shop', 'Once.')).then(contentOf);
  await asked;
  await server.stop();
  const refused = retrying.chat.completions.create(ask('echo', 'Late.')).then(contentOf);
  server = await start();
  restarted.open();
  expect([await reply, await refused, await runCount()]).toEqual(['Joined.', 'ada said Late. after 0', before + 2]);
});
