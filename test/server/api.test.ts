import { request } from 'node:http';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { checkReplies } from '../support/openapi.ts';
import { strings } from '../support/schemas.ts';
import { ADMIN, refusal } from '../support/server.ts';
import { until } from '../support/wait.ts';
import { asGithub } from '../support/webhooks.ts';
import { ACCESS_OPERATIONS, CHAT_OPERATION, LIMIT, serveCatalog } from './catalog.ts';

let here, server, admin, ada, fin, eve, ci, kiosk;
beforeAll(async () => {
  ({ here, server, admin, ada, fin, eve, ci, kiosk } = await serveCatalog());
});
afterAll(() => server?.stop());

const newest = async () => (await admin.get('/api/runs?limit=1')).body[0]?.id;

describe('runs', () => {
  test('a run is started, held for, read, and is what the command line shows', async () => {
    const run = await ada.run('greet', { who: 'Ada' });
    expect(run).toMatchObject({ status: 'completed', actor: 'ada', output: { name: 'hello' } });
    expect((await eve.get(`/api/runs/${run.id.slice(0, 12)}`)).body).toEqual(run);
    const { timeline, ...shown } = (await here.call('runs', run.id)).json;
    expect(shown).toEqual(run);
    expect((await eve.get(`/api/runs/${run.id}/timeline`)).body).toEqual(timeline);
    expect(await ada.run('broken')).toMatchObject({ status: 'failed', error: { code: 'check', step: 'no' } });
    expect((await server.as().get('/healthz')).body).toMatchObject({ status: 'ok', release: run.release });
  });

  test('a reply is 202 while the run is running, also when the wait runs out', async () => {
    here.set('hold-slow');
    const started = await ada.post('/api/runs', { workflow: 'slow' });
    expect(started).toMatchObject({ status: 202, body: { status: 'running' } });
    const path = `/api/runs/${started.body.id}`;
    expect((await ada.post(`${path}/resume?wait=50ms`)).status).toBe(202);
    const held = ada.get(`${path}?wait=1m`);
    here.clear('hold-slow');
    expect((await held).body.status).toBe('completed');
  });

  test('one key has one run, however many ask at once', async () => {
    const runs = await Promise.all(Array.from({ length: 10 }, () => ada.run('echo', { n: 1 }, { key: 'once' })));
    expect(new Set(runs.map(({ id }) => id)).size).toBe(1);
    const again = { workflow: 'echo', input: { n: 1 }, key: 'once' };
    expect(await ada.post('/api/runs', { ...again, input: {} })).toMatchObject(refusal(409, 'has other input'));
    expect(await kiosk.post('/api/runs', again)).toMatchObject(refusal(403, 'someone else started'));
  });

  test('the list is filtered, and its links lead through every page', async () => {
    const mine = [];
    for (let n = 0; n < 5; n++) mine.unshift((await kiosk.run('echo', { n })).id);
    const pages = [];
    for (let path = '/api/runs?actor=kiosk&name=echo&status=completed&limit=2'; path; ) {
      const { body, headers } = await eve.get(path);
      pages.push(body.map(({ id }) => id));
      path = /^<(.+)>; rel="next"$/.exec(headers.get('link'))?.[1];
    }
    expect(pages).toEqual([mine.slice(0, 2), mine.slice(2, 4), mine.slice(4)]);
    expect((await kiosk.get('/api/runs')).body.map(({ id }) => id)).toEqual(mine);
  });

  test('a wait is read by its id', async () => {
    const [{ id }] = (await ada.run('ask', { iban: 'DE1' })).waiting;
    expect((await eve.get(`/api/waits/${id}`)).body).toEqual({ id, status: 'open', by: null, comment: null });
  });

  test('odd values are plain data', async () => {
    const input = '{"__proto__":{"a":1},"constructor":"\\u0000 <b>名","n":9007199254740991}';
    const { body } = await ada.post('/api/runs?wait=1m', `\uFEFF{"workflow":"echo","input":${input}}\r\n`);
    expect(JSON.stringify(body.output)).toBe(input);
  });

  test.each([
    ['/api/runs', '{"workflow":', 400, 'not JSON'],
    ['/api/runs', '', 400, 'workflow'],
    ['/api/runs', '[]', 400, 'object'],
    ['/api/runs', Buffer.from('{"workflow":"echo","input":"\xe9"}', 'latin1'), 400, 'UTF-8'],
    ['/api/runs', { workflow: 'echo', inputs: {} }, 400, 'inputs'],
    ['/api/runs', { workflow: 'echo', key: '' }, 400, 'key'],
    ['/api/runs', { workflow: 'greet', input: { who: 1 } }, 400, 'who'],
    ['/api/runs', '{"workflow":"echo","input":{"id":9007199254740993}}', 400, '9007199254740993 at input.id'],
    ['/api/runs', `{"workflow":"echo","input":${'['.repeat(9999)}${']'.repeat(9999)}}`, 400, 'nested'],
    ['/api/runs', { workflow: 'echo', input: 'x'.repeat(LIMIT) }, 413, 'input'],
    ['/api/runs', { workflow: 'ecoh' }, 404, 'Did you mean echo?'],
    ['/api/runs', { workflow: 'write' }, 404, 'no workflow'],
    ['/api/runs', { workflow: 'write', kind: 'tool' }, 403, 'administrator'],
    ['/api/runs?wait=30', { workflow: 'echo' }, 400, '30s'],
    ['/api/runs?wait=6m', { workflow: 'echo' }, 400, 'at most 5m'],
    ['/api/runs?wiat=1s', { workflow: 'echo' }, 400, 'Did you mean wait?'],
    ['/api/runs/ffffffffffff/cancel', '', 404, 'no run'],
    ['/api/waits/ffffffffffff.1/approve', '', 404, 'no run'],
    ['/api/me', '', 405, 'takes GET'],
  ])('POST %s is refused and starts nothing (%#)', async (path, body, status, text) => {
    const before = await newest();
    expect(await ada.post(path, body)).toMatchObject(refusal(status, text));
    expect(await newest()).toBe(before);
  });

  test.each([
    ['/api/runs?status=done', 400, 'completed'],
    ['/api/runs?limit=0', 400, 'limit'],
    ['/api/runs?limit=1&limit=2', 400, 'more than once'],
    ['/api/runs?__proto__=1', 400, 'no parameter'],
    ['/api/runs/%E0%A4%A', 404, 'no run'],
    ['/api/runs/ffffffffffff/events', 404, 'no run'],
    ['/api/definitions/flow/echo', 400, 'workflow'],
    ['/api/definitions/tool/constructor', 404, 'no tool'],
    ['/api/definitions?release=latest', 400, 'release'],
    [`/api/definitions?release=${'0'.repeat(64)}`, 404, 'release'],
    ['/api/nothing', 404, 'openapi.json'],
  ])('GET %s is refused', async (path, status, text) => {
    expect(await ada.get(path)).toMatchObject(refusal(status, text));
  });

  test.each([
    ['states its length', { 'content-length': 2 ** 30 }, 10],
    ['asks first', { 'content-length': 2 ** 30, expect: '100-continue' }, 0],
    ['comes in chunks', {}, 3 * LIMIT],
  ])('an oversized body that %s is refused before its end', async (_, headers, bytes) => {
    const upload = request(`${server.url}/api/runs`, {
      method: 'POST',
      headers: { ...headers, authorization: `Bearer ${ADMIN}` },
    });
    upload.write(' '.repeat(bytes));
    const first = await new Promise((done, fail) => upload.on('response', done).on('continue', done).on('error', fail));
    upload.destroy();
    expect(first?.statusCode).toBe(413);
  });
});

describe('events and streams', () => {
  test('an event is checked, delivered and counted once', async () => {
    const { id } = await ada.run('build');
    const event = { event: 'built', key: id, data: { sha: 'abc' }, id: 'e1' };
    expect(await ci.post('/api/events', { ...event, data: { sha: 1 } })).toMatchObject(refusal(400, 'sha'));
    expect(await ci.post('/api/events', { ...event, event: 'biult' })).toMatchObject(
      refusal(404, 'Did you mean built?'),
    );
    expect((await ci.post('/api/events', event)).body).toEqual({ delivery: 'delivered', run: null });
    const { body } = await admin.post('/api/events?wait=1m', event);
    expect(body).toMatchObject({
      delivery: 'duplicate',
      run: { status: 'completed', output: { data: { sha: 'abc' } } },
    });
    expect((await ci.post('/api/events', { ...event, key: 'later' })).body.delivery).toBe('kept');
  });

  test('a stream gives the timeline as it happens, and resumes where it broke off', async () => {
    const { id } = await ada.run('build');
    const path = `/api/runs/${id}/events`;
    const stream = await eve.stream(path);
    expect(stream.headers.get('content-type')).toBe('text/event-stream');
    await until(() => expect(stream.events.at(-1).data.type).toBe('waiting'));
    const seen = stream.events.length;
    await ci.post('/api/events', { event: 'built', key: id, data: { sha: 'two\n\nlines' } });
    const events = await stream.ended;
    const timeline = (await eve.get(`/api/runs/${id}/timeline`)).body;
    const end = { event: 'end', data: (await eve.get(`/api/runs/${id}`)).body };
    expect(events).toEqual([...timeline.map((data, at) => ({ id: String(at + 1), data })), end]);
    expect(await (await eve.stream(`${path}?after=1`, { 'last-event-id': String(seen) })).ended).toEqual(
      events.slice(seen),
    );
    expect(await (await eve.stream(`${path}?after=1`)).ended).toEqual(events.slice(1));
    expect(await eve.get(path, { 'last-event-id': 'x' })).toMatchObject(refusal(400, 'Last-Event-ID'));
  });

  test('a token has at most 100 streams, and a client that leaves frees its own', async () => {
    const { id } = await ada.run('build');
    const leave = new AbortController();
    const headers = { authorization: `Bearer ${fin.token}` };
    const open = (init = {}) =>
      fetch(`${server.url}/api/runs/${id}/events`, { headers, signal: leave.signal, ...init });
    expect((await open({ method: 'HEAD' })).status).toBe(200);
    const streams = await Promise.all(Array.from({ length: 100 }, () => open()));
    expect(streams.filter(({ ok }) => ok)).toHaveLength(100);
    expect(await fin.get(`/api/runs/${id}/events`)).toMatchObject(refusal(429, '100 streams'));
    leave.abort();
    await until(async () => expect((await fin.stream(`/api/runs/${id}/events`)).status).toBe(200));
  });
});

test('the catalog gives each definition with its contract, its users and its graph', async () => {
  expect((await eve.get('/api/definitions?kind=workflow&category=demo')).body).toEqual([
    {
      kind: 'workflow',
      name: 'echo',
      status: 'active',
      description: 'Gives its input back.',
      category: 'demo',
      owner: null,
    },
  ]);
  const { release } = (await eve.get('/healthz')).body;
  const greet = (await eve.get(`/api/definitions/workflow/greet?release=${release}`)).body;
  expect(greet).toMatchObject({ input: strings('who'), calls: [{ name: 'write', steps: ['hello'] }] });
  expect(greet.graph.nodes.find(({ id }) => id === 'hello').details).toContainEqual({ key: 'timeout', text: '30s' });
  const write = (await eve.get('/api/definitions/tool/write')).body;
  expect(write.effect).toBe('write');
  expect(write.used_by).toContainEqual({
    kind: 'workflow',
    name: 'grüßen',
    direct: false,
    via: { kind: 'workflow', name: 'greet' },
    steps: [],
  });
  expect((await eve.get(`/api/definitions/workflow/${encodeURI('grüßen'.normalize('NFD'))}`)).body.name).toBe('grüßen');
});

test("a release's unfinished runs are cancelled together", async () => {
  const { id, release } = await ada.run('build');
  const path = `/api/releases/${release.slice(0, 12)}/cancel`;
  const { body: history } = await ada.get('/api/releases');
  expect(history).toMatchObject([{ release, active: true, via: 'serve' }]);
  expect(history).toEqual((await here.call('releases')).json);
  expect(await ada.post(path)).toMatchObject(refusal(403, '--can cancel'));
  expect((await admin.post(path)).body).toEqual({ runs: expect.arrayContaining([id]), problems: [] });
  expect((await ada.get(`/api/runs/${id}?wait=1m`)).body.status).toBe('cancelled');
  expect((await admin.get('/api/runs?status=waiting')).body).toEqual([]);
});

test('a webhook needs a signature and no token, and shows in its definition', async () => {
  const hook = (...sent) => server.as().post('/hooks/echo', ...sent);
  expect(await hook('{}')).toMatchObject(refusal(401, 'not signed'));
  for (const status of [202, 200]) expect((await hook(...asGithub({}))).status).toBe(status);
  expect((await eve.get('/api/definitions/workflow/echo')).body.triggers).toMatchObject([{ path: '/hooks/echo' }]);
});

test('stats count the runs of the tests above, and refuse a window that is none', async () => {
  const { body } = await eve.get('/api/stats?since=1h');
  expect(body.runs).toBe((await server.admin.get('/api/runs?limit=500')).body.length);
  const greet = body.workflows.find(({ name }) => name === 'greet');
  expect(greet.steps[0]).toMatchObject({ step: 'hello', target: 'write' });
  expect((await eve.get('/api/stats?name=greet')).body.workflows).toEqual([greet]);
  expect((await eve.get('/api/stats?until=2020-01-01')).body).toMatchObject({ runs: 0, first: null, workflows: [] });
  expect((await eve.get('/api/stats?since=yesterday')).status).toBe(400);
  expect((await server.as(undefined).get('/api/stats')).status).toBe(401);
});

test('a bundle has no route that proposes a change', async () => {
  expect((await server.admin.get('/api/proposals/base')).status).toBe(404);
  expect((await server.admin.post('/api/proposals')).status).toBe(404);
});

/** The tests of rollouts check the replies of these. */
const ROLLOUT_OPERATIONS = ['giveFeedback', 'getFeedback', 'getRollout'];

// It comes last, since it judges the replies that the tests above have had.
test('the OpenAPI document is valid, and every reply fits it with no field left out', async () => {
  const document = (await eve.get('/api/openapi.json')).body;
  const unseen = await checkReplies(document, server.replies);
  expect(unseen.filter((id) => !ACCESS_OPERATIONS.includes(id) && !CHAT_OPERATION.test(id))).toEqual([
    'streamRun',
    ...ROLLOUT_OPERATIONS,
  ]);
});
