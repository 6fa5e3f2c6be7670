import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { strings } from '../../support/schemas.ts';
import { buildTools, callTools } from '../../support/tools.ts';

const JSON_TYPE = { 'content-type': 'application/json' };
const seen = [];
const encoded = (encoding, body) => (reply) =>
  reply.writeHead(200, { ...JSON_TYPE, 'content-encoding': encoding }).end(body);
const ROUTES = {
  gzip: encoded('gzip', gzipSync('[1]')),
  deflate: encoded('deflate', deflateSync('[1]')),
  raw_deflate: encoded('deflate', deflateRawSync('[1]')),
  br: encoded('br', brotliCompressSync('[1]')),
  twice: encoded('deflate, GZIP', gzipSync(deflateSync('[1]'))),
  empty_gzip: encoded('gzip', ''),
  corrupt: encoded('gzip', 'not gzip'),
  // A megabyte that holds a gigabyte.
  bomb: encoded('gzip', Buffer.concat(Array(1_024).fill(gzipSync(Buffer.alloc(2 ** 20))))),
  large_id: (reply) => reply.writeHead(200, JSON_TYPE).end('{"id": 12345678901234567890}'),
  text: (reply) => reply.writeHead(200, { 'content-type': 'text/plain; charset=iso-8859-1' }).end('[é]', 'latin1'),
  untyped: (reply) => reply.end('{"a": 1}'),
  empty: (reply) => reply.writeHead(204).end(),
  absent: (reply) => reply.writeHead(404, JSON_TYPE).end('{"why": "gone"}'),
  gateway: (reply) => reply.writeHead(502, JSON_TYPE).end('<h1>Bad</h1>'),
  broken: (reply) => reply.writeHead(200, JSON_TYPE).end('{"a":'),
  endless: (reply) => reply.on('drain', () => reply.write(Buffer.alloc(2 ** 20))).write(Buffer.alloc(2 ** 20)),
  drop: (reply) => reply.destroy(),
  cut: (reply) => reply.write('half', () => reply.destroy()),
  hang: () => {},
  loop: (reply) => reply.writeHead(302, { location: '/loop' }).end(),
  redirect: (reply, query) => reply.writeHead(Number(query.get('status')), { location: query.get('to') }).end(),
};

async function listen() {
  const server = createServer(async (request, reply) => {
    const { url, method, headers } = request;
    const echo = { url, method, headers, body: await text(request) };
    const { pathname, searchParams } = new URL(url, 'http://localhost');
    seen.push(pathname);
    const route = ROUTES[pathname.slice(1)] ?? (() => reply.writeHead(200, JSON_TYPE).end(JSON.stringify(echo)));
    route(reply, searchParams);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

const route = (method, more) => ({
  input: strings('route'),
  http: { method, url: '${{ env.BASE }}/${{ input.route }}' },
  ...more,
});
const redirecting = (method, more = {}) => ({
  input: strings('status', 'to'),
  http: {
    method,
    url: '${{ env.BASE }}/redirect',
    query: { status: '${{ input.status }}', to: '${{ input.to }}' },
    headers: { 'X-Key': '${{ secrets.KEY }}' },
    ...more,
  },
});

const KEY = 'key-8f3a19c2';
let [home, other, directory] = [];
const call = async (calls, env = {}) =>
  (await callTools(directory, [calls], { BASE: `${home.url}/`, KEY, ...env })).runs;
const routes = (tool, ...names) => names.map((route) => [tool, { route }]);

beforeAll(async () => {
  [home, other] = [await listen(), await listen()];
  directory = await buildTools({
    get: route('GET', { effect: 'read' }),
    impatient: route('GET', { timeout: '500ms' }),
    post: route('POST', { retry: { attempts: 2, delay: '1ms' } }),
    item: {
      idempotent: true,
      input: strings('id', 'note'),
      http: {
        method: 'PUT',
        url: '${{ env.BASE }}/items/${{ input.id }}?fixed=${{ input.id }}',
        query: { tag: ['a b', '${{ input.id }}'], none: null },
        headers: { 'X-Note': '${{ input.note }}', 'X-Mode': "${{ env.MODE_NOT_SET ?? 'plain' }}" },
        json: { id: '${{ input.id }}' },
      },
    },
    form: { http: { method: 'POST', url: '${{ env.BASE }}/form', form: { a: 'x&y=z', n: [1, 2] } } },
    unset: { http: { method: 'GET', url: '${{ env.BASE_NOT_SET }}/x' } },
    moved: redirecting('GET'),
    moved_write: redirecting('POST', { json: { a: 1 } }),
  });
});

afterAll(() => {
  for (const { server } of [home, other]) server.close().closeAllConnections();
});

test('values stay where the author put them', async () => {
  const id = '../a b?c#d&é';
  const encoded = '..%2Fa%20b%3Fc%23d%26%C3%A9';
  const [item, form] = await call([['item', { id, note: 'hi' }], ['form']]);
  expect(item.output).toMatchObject({
    method: 'PUT',
    url: `/items/${encoded}?fixed=${encoded}&tag=a%20b&tag=${encoded}`,
    headers: { 'x-note': 'hi', 'x-mode': 'plain', ...JSON_TYPE, 'idempotency-key': expect.stringMatching(/^\w{32}$/) },
    body: JSON.stringify({ id }),
  });
  expect(form.output.body).toBe('a=x%26y%3Dz&n=1&n=2');
  expect(form.output.headers['content-type']).toBe('application/x-www-form-urlencoded');
  expect(form.output.headers).not.toHaveProperty('idempotency-key');
});

test('a value that would change the request is refused before it is sent', async () => {
  const before = seen.length;
  const inputs = [...['..', '.', ''].map((id) => ({ id, note: 'hi' })), { id: '1', note: 'a\r\nX-Other: b' }];
  const [unset, ...runs] = await call([['unset'], ...inputs.map((input) => ['item', input])]);
  expect(runs.map((run) => run.error.code)).toEqual(inputs.map(() => 'invalid_request'));
  expect(unset.error).toMatchObject({ code: 'missing_env', message: expect.stringContaining('BASE_NOT_SET') });
  expect(seen).toHaveLength(before);
});

test('replies are JSON, text or null', async () => {
  const runs = await call(routes('get', 'large_id', 'text', 'untyped', 'empty'));
  expect(runs.map((run) => run.error ?? run.output)).toEqual([{ id: '12345678901234567890' }, '[é]', { a: 1 }, null]);
});

test('a compressed reply is read, and the limit applies to what it holds', async () => {
  const runs = await call(
    routes('get', 'gzip', 'deflate', 'raw_deflate', 'br', 'twice', 'empty_gzip', 'corrupt', 'bomb'),
  );
  expect(runs.map((run) => run.error?.code ?? run.output)).toEqual([
    ...Array(5).fill([1]),
    null,
    'connection_lost',
    'limit',
  ]);
});

test('each failure has its code', async () => {
  const runs = await call([
    ...routes('get', 'absent', 'gateway', 'broken', 'endless', 'cut', 'loop'),
    ...routes('impatient', 'hang'),
  ]);
  expect(runs.map((run) => run.error)).toMatchObject([
    { code: 'http_404', data: { why: 'gone' } },
    { code: 'http_502', data: '<h1>Bad</h1>' },
    { code: 'invalid_output' },
    { code: 'limit' },
    { code: 'connection_lost' },
    { code: 'http_302' },
    { code: 'timeout' },
  ]);
});

test('a write is retried when it was refused, but not when its connection was lost', async () => {
  const before = seen.length;
  const [lost] = await call(routes('post', 'drop'));
  expect([lost.error.code, seen.slice(before)]).toEqual(['connection_lost', ['/drop']]);
  expect(lost.error.uncertain).toBe(true);

  const closed = await listen();
  await once(closed.server.close(), 'close');
  const [refused] = await call(routes('post', 'any'), { BASE: closed.url });
  expect(refused.error).toMatchObject({ code: 'unreachable', message: expect.stringContaining('ECONNREFUSED') });
  expect(refused.error.uncertain).toBeUndefined();
});

test('a redirect carries nothing to another origin, and never drops a write', async () => {
  const [same, away, kept, seeOther, ...refused] = await call([
    ['moved', { status: '302', to: '/here' }],
    ['moved', { status: '302', to: `${other.url}/there` }],
    ['moved_write', { status: '307', to: '/here' }],
    ['moved_write', { status: '303', to: '/here' }],
    ['moved_write', { status: '301', to: '/never' }],
    ['moved_write', { status: '307', to: `${other.url}/never` }],
    ['moved', { status: '302', to: `${other.url}/never?key=${KEY}` }],
  ]);
  expect(same.output.headers['x-key']).toBe('[secret KEY]');
  expect(away.output.url).toBe('/there');
  expect(away.output.headers).not.toHaveProperty('x-key');
  expect(kept.output).toMatchObject({ method: 'POST', body: '{"a":1}' });
  expect(seeOther.output).toMatchObject({ method: 'GET', body: '' });
  expect(refused.map((run) => run.error.code)).toEqual(['http_301', 'http_307', 'http_302']);
  expect(seen).not.toContain('/never');
});
