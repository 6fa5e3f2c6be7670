// Many users use every route at once, with the same conversation ids, message ids and keys. Each has a twin who does the
// same with ids that nobody else has. A user who is told anything that the twin is not has detected someone else.
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { API_KEY, bodyOf, serveChats, textOf } from './catalog.ts';

let model, server, site, tokens;
const NAMES = ['ada', 'bob'];
beforeAll(async () => {
  ({ model, server } = await serveChats());
  site = await server.user('site', '--can', 'chat,delegate');
  tokens = await Promise.all(NAMES.map((name) => server.user(name, '--can', 'chat')));
});
afterAll(() => Promise.all([server?.stop(), model?.close()]));

/** It looks up orders, and then repeats all that the user has said, and its own key in two chunks. */
function scriptModel({ repeatsResults = false } = {}) {
  const turn = ({ messages }) => {
    if (messages.at(-1).role !== 'tool') return { calls: [['orders', { query: 'ARGUMENT' }]] };
    const heard = messages.filter(({ role }) => role === 'user' || (repeatsResults && role === 'tool'));
    return { pieces: [...heard.map(({ content }) => `${content} `), API_KEY.slice(0, 9), API_KEY.slice(9)] };
  };
  model.script(...Array(10_000).fill(turn));
}

const STEP = fc.record({
  route: fc.constantFrom(
    'send',
    'send',
    'send',
    'complete',
    'retry',
    'list',
    'read',
    'delete',
    'resume',
    'stop',
    'run',
  ),
  name: fc.constantFrom('shop', 'shop', 'echo'),
  conversation: fc.constantFrom('a', 'b'),
  message: fc.constantFrom('m', 'n', 'o'),
  says: fc.constantFrom('words', 'words', 'words', 'hold', 'fail'),
  stream: fc.boolean(),
});

/** Makes one request, and gives everything that the user is told. `runs` has the ids of everyone's runs. */
async function perform({ token, headers, words, suffix }, step, runs) {
  const { route, name, stream } = step;
  const [id, messageId] = [step.conversation + suffix, step.message + suffix];
  const text = step.says === 'words' ? words : step.says;
  const completion = (content) => ({ model: name, stream, messages: [{ role: 'user', content }] });
  const [method, path, body, more] = {
    send: ['POST', `/api/chat/${name}`, bodyOf(id, text, { messageId })],
    complete: ['POST', '/v1/chat/completions', completion(text), { 'idempotency-key': messageId }],
    retry: ['POST', '/v1/chat/completions', completion(`same${suffix}`), { 'x-stainless-retry-count': '1' }],
    list: ['GET', '/api/conversations'],
    read: ['GET', `/api/conversations/${id}?name=${name}`],
    delete: ['DELETE', `/api/conversations/${id}?name=${name}`],
    resume: ['GET', `/api/chat/${name}/${id}/stream`],
    stop: ['POST', `/api/chat/${name}/${id}/stop`],
    run: ['GET', `/api/runs/${(!suffix && runs.at(-1)) || 'f'.repeat(20)}/timeline`],
  }[route];
  const response = await fetch(server.url + path, {
    method,
    headers: { authorization: `Bearer ${token}`, ...headers, ...more },
    body: JSON.stringify(body),
  });
  const whole = await response.text();
  runs.push(...(whole.match(/\b[0-9a-f]{20}\b/g) ?? []));
  if (!whole.startsWith('data: ')) return `${route} ${response.status} ${whole}`;
  // How a text is cut into chunks depends on timing, and could hide a word from the search.
  const events = [...whole.matchAll(/^data: (\{.*)/gm)].map(([, json]) => JSON.parse(json));
  const deltas = events.map((event) => ({ data: { delta: event.choices?.[0].delta.content ?? event.delta } }));
  const others = events.filter((_, index) => !deltas[index].data.delta);
  return `${route} ${response.status} ${textOf(deltas)} ${JSON.stringify(others)}`;
}

/** Leaves out what differs between twins by chance or by design. */
function comparable(told, { name, words, suffix }) {
  const line = told
    .replace(/\b[0-9a-f]{20}\b|\d{4}-\d\d-\d\dT[\d:.]+Z|"created":\d+|"usage":\{.*?\}/g, '')
    .replaceAll(words, 'WORDS')
    .replaceAll(`${name} said`, 'NAME said')
    .replace(/\w+ may not/, 'NAME may not');
  return suffix ? line.replaceAll(suffix, '') : line;
}

/** Returns the kinds of leak that were found, each with an example, and all that the users were told. */
async function findLeaks(seed, identities) {
  const scripts = fc.sample(fc.array(STEP, { minLength: 16, maxLength: 16 }), { seed, numRuns: identities.length });
  const [leaks, runs, everything] = [{}, [], []];
  async function act(identity, script, mark) {
    const user = { suffix: '', ...identity, words: `WORDS-${seed}-${mark}.` };
    const told = [];
    for (const step of script) told.push(await perform(user, step, runs));
    everything.push(...told);
    for (const line of told) {
      if (line.replaceAll(user.words, '').includes('WORDS-')) leaks.words = line;
      if (line.includes(API_KEY)) leaks.secret = line;
      if (/RESULT|ARGUMENT|A detail/.test(line)) leaks.details = line;
    }
    return told.map((line) => comparable(line, user));
  }
  await Promise.all(
    identities.map(async (identity, index) => {
      const twin = { ...delegated(`twin${seed}x${index}`), suffix: `~${index}~` };
      const [own, alone] = await Promise.all(
        [identity, twin].map((one, at) => act(one, scripts[index], `${index}-${at}`)),
      );
      const differs = own.findIndex((line, at) => line !== alone[at]);
      if (differs >= 0) leaks.detected = [own[differs], alone[differs]];
    }),
  );
  return { leaks, told: everything.join('\n') };
}

const delegated = (name) => ({ name, token: site.token, headers: { 'tenon-user': name } });

test("nobody sees or detects another's words, a secret, or a call's details", async () => {
  scriptModel();
  const holders = [...NAMES, 'site'].map((name, index) => ({ name, token: (tokens[index] ?? site).token }));
  const namesakes = [...NAMES, 'site', 'Ada', 'actor:ada', 'mcp:bob', 'delegated:bob', 'ad', 'cy'];
  const { leaks, told } = await findLeaks(1, [...holders, ...namesakes.map(delegated)]);
  expect(leaks).toEqual({});
  for (const seen of ['send 200 WORDS', 'complete 200', 'retry 200', 'read 200', 'read 404', 'delete 204', 'run 403'])
    expect(told).toContain(seen);
});

test('the check finds a back end that takes users for one another, and a model that repeats results', async () => {
  scriptModel({ repeatsResults: true });
  const { leaks } = await findLeaks(2, Array(4).fill(delegated('everyone')));
  expect(Object.keys(leaks).sort()).toEqual(['details', 'detected', 'words']);
});
