// Every server here is on loopback. Only the test's proxy knows api.example.test, so a reply from it came by proxy.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { proxyFor } from '../../../src/runtime/network/proxy.ts';
import { ROOT } from '../../support/command.ts';
import { strings } from '../../support/schemas.ts';
import { buildTools, callTools, runBundle } from '../../support/tools.ts';

const CERTIFICATE = join(ROOT, 'test/fixtures/tls/certificate.pem');
const TLS = { cert: readFileSync(CERTIFICATE), key: readFileSync(join(ROOT, 'test/fixtures/tls/key.pem')) };
const PASSWORD = 'open/sesame 41';
const LOGIN = `ann:${encodeURIComponent(PASSWORD)}@`;
const AUTHORIZATION = `Basic ${btoa(`ann:${PASSWORD}`)}`;
const [PLAIN, SECURE] = ['http://api.example.test', 'https://api.example.test'];

const MCP_RESULTS = {
  initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } },
  'tools/list': { tools: [{ name: 'remote', inputSchema: { type: 'object' } }] },
  'tools/call': { content: [{ type: 'text', text: 'from the server' }] },
};

/** What the origin and the proxy have seen in this test. */
let [served, proxied] = [[], []];
const servers = [];
const ports = {};
let directory: string;

async function origin(request, reply) {
  const { url, headers } = request;
  const body = await text(request);
  served.push({ url, headers, body });
  const answer = (value) => reply.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(value));
  if (url === '/drop') return reply.destroy();
  if (url === '/v1/chat/completions') {
    const choices = [{ index: 0, message: { role: 'assistant', content: 'from the model' }, finish_reason: 'stop' }];
    return answer({ choices, usage: { prompt_tokens: 1, completion_tokens: 1 } });
  }
  if (url !== '/mcp') return answer({ host: headers.host });
  const { id, method } = JSON.parse(body || '{}');
  if (id === undefined) return reply.writeHead(method ? 202 : 405).end();
  const result = MCP_RESULTS[method];
  answer({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'Unknown.' } }) });
}

function relay(request, reply) {
  const { method, url } = request;
  const { 'proxy-authorization': authorization, ...headers } = request.headers;
  proxied.push(`${method} ${url}`);
  if (authorization !== AUTHORIZATION) return reply.writeHead(407).end();
  const options = { host: '127.0.0.1', port: ports.plain, path: new URL(url).pathname, method, headers, agent: false };
  const onward = forward(options, (answer) => answer.pipe(reply.writeHead(answer.statusCode, answer.headers)));
  request.pipe(onward).on('error', () => reply.writeHead(502).end());
}

function tunnel({ url, headers }, socket) {
  proxied.push(`CONNECT ${url}`);
  socket.on('error', () => {});
  if (headers['proxy-authorization'] !== AUTHORIZATION) return socket.end('HTTP/1.1 407 Log in\r\n\r\n');
  if (url.startsWith('down.')) return socket.end('HTTP/1.1 502 Bad Gateway\r\n\r\n');
  if (url.startsWith('closed.')) return socket.end();
  if (url.startsWith('silent.')) return socket.resume().on('end', () => socket.end());
  socket.write('HTTP/1.1 200 OK\r\n\r\n');
  const onward = connect(ports.secure, '127.0.0.1').on('error', () => socket.destroy());
  socket.pipe(onward).pipe(socket);
}

async function listen(server) {
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

const proxyAt = (proxy) => ({ HTTP_PROXY: proxy, https_proxy: proxy });
const environment = (more) => ({
  ...proxyAt(`http://${LOGIN}127.0.0.1:${ports.proxy}`),
  NODE_EXTRA_CA_CERTS: CERTIFICATE,
  PLAIN,
  SECURE,
  ...more,
});
const call = (stages, env = {}) => callTools(directory, stages, environment(env));
const post = (base, route = 'pay') => ['post', { base, route }];

describe('requests', () => {
  beforeAll(async () => {
    ports.plain = await listen(createServer(origin));
    ports.secure = await listen(createTlsServer(TLS, origin));
    ports.proxy = await listen(createServer(relay).on('connect', tunnel));
    ports.tlsProxy = await listen(createTlsServer(TLS, relay).on('connect', tunnel));
    const url = "${{ env[input.base] ?? '' }}/${{ input.route }}";
    directory = await buildTools(
      {
        post: { input: strings('base', 'route'), http: { method: 'POST', url, json: { a: 'é' } } },
        impatient: { timeout: '200ms', http: { method: 'GET', url: 'https://silent.example.test' } },
        remote: { mcp: { server: 'remote', tool: 'remote' } },
        prints: {
          code: 'export default () => { console.log(process.env.HTTP_PROXY); return process.env.HTTP_PROXY; }',
        },
      },
      {
        'tenon.yaml': {
          servers: { remote: { url: `${SECURE}/mcp` } },
          models: { default: { provider: 'openai-compatible', model: 'm', url: `${SECURE}/v1` } },
        },
        'agents/ask.yaml': { prompt: 'Hello.' },
        'workflows/later.yaml': {
          steps: [
            { id: 'seen', tool: 'prints' },
            { id: 'go', wait: { event: 'go', key: 'k' } },
          ],
          result: '${{ steps.seen }}',
        },
      },
    );
  });
  beforeEach(() => {
    [served, proxied] = [[], []];
  });
  afterAll(() => {
    for (const server of servers) server.close().closeAllConnections();
  });

  test.each(['http', 'https'])(
    'tools and MCP go through an %s proxy, which alone sees its password',
    async (scheme) => {
      const proxy = `${scheme}://${LOGIN}127.0.0.1:${scheme === 'http' ? ports.proxy : ports.tlsProxy}`;
      const stages = [[post('PLAIN')], [post('SECURE')], [post('SECURE')], [['remote']]];
      const { runs, log } = await call(stages, { ...proxyAt(proxy), DEBUG: '*' });
      const echo = { host: 'api.example.test' };
      expect(runs.map((run) => run.error ?? run.output)).toEqual([echo, echo, echo, 'from the server']);
      expect(served.slice(0, 3).map(({ body }) => body)).toEqual(Array(3).fill('{"a":"é"}'));
      expect(new Set(proxied)).toEqual(new Set([`POST ${PLAIN}/pay`, 'CONNECT api.example.test:443']));
      expect(served.filter(({ headers }) => 'proxy-authorization' in headers)).toEqual([]);
      expect(log).toBe('');
    },
  );

  test('a model is asked through the proxy, and a malformed variable is named', async () => {
    const ask = async (env) => (await runBundle(directory, ['run', 'ask', '--json'], { env: environment(env) })).json;
    expect((await ask({})).output).toBe('from the model');
    expect((await ask({ https_proxy: 'socks5://127.0.0.1' })).error.message).toContain('https_proxy must be a URL');
    expect(proxied).toEqual(['CONNECT api.example.test:443']);
  });

  test('a tunnel is used again, and localhost and NO_PROXY go direct whatever Node is told', async () => {
    const env = {
      NAMED: `http://localhost:${ports.plain}`,
      EXEMPT: `https://127.0.0.1:${ports.secure}`,
      no_proxy: `127.0.0.1:${ports.secure}`,
      NODE_USE_ENV_PROXY: '1',
    };
    const { runs } = await call(
      ['SECURE', 'SECURE', 'NAMED', 'EXEMPT'].map((base) => [post(base)]),
      env,
    );
    expect(runs.map((run) => run.error)).toEqual([null, null, null, null]);
    expect(proxied).toEqual(['CONNECT api.example.test:443']);
  });

  test('a write is uncertain only once the proxy may have passed it on', async () => {
    const env = Object.fromEntries(['down', 'closed', 'other'].map((name) => [name, `https://${name}.example.test`]));
    const calls = [post('down'), post('closed'), post('other'), post('PLAIN', 'drop'), post('SECURE', 'drop')];
    const { runs } = await call([[...calls, ['impatient']]], env);
    expect(runs.slice(0, -1).map(({ error, uncertain }) => [error.code, uncertain.length])).toEqual([
      ['unreachable', 0],
      ['unreachable', 0],
      ['unreachable', 0],
      ['http_502', 1],
      ['connection_lost', 1],
    ]);
    expect(runs[0].error.message).toContain(`status 502 (https_proxy is http://127.0.0.1:${ports.proxy})`);
    expect(runs[2].error.message).toContain('altnames');
    expect(runs.at(-1).error.code).toBe('timeout');
    expect(served.map(({ url }) => url)).toEqual(['/drop', '/drop']);
  });

  test('a proxy that is down, untrusted, malformed or refuses the login has no effect, and shows no password', async () => {
    const closed = await listen(createServer());
    await once(servers.pop().close(), 'close');
    const cases = [
      [proxyAt(`${LOGIN}127.0.0.1:${closed}`), 'unreachable', 'unreachable', 'ECONNREFUSED'],
      [
        { ...proxyAt(`https://${LOGIN}127.0.0.1:${ports.tlsProxy}`), NODE_EXTRA_CA_CERTS: '' },
        'unreachable',
        'unreachable',
        'certificate',
      ],
      [
        proxyAt(`http://ann:${PASSWORD}@127.0.0.1:${ports.proxy}`),
        'invalid_request',
        'invalid_request',
        'https_proxy must be a URL',
      ],
      [proxyAt(`http://ann:old-sesame@127.0.0.1:${ports.proxy}`), 'http_407', 'unreachable', 'status 407'],
    ];
    for (const [env, plain, secure, cause] of cases) {
      const { runs, log } = await call([[post('PLAIN'), post('SECURE'), ['remote']]], env);
      const failure = (code) => ({ code, message: expect.stringContaining(cause) });
      expect(runs.map((run) => run.error)).toMatchObject([{ code: plain }, failure(secure), failure('unreachable')]);
      expect(runs.flatMap((run) => run.uncertain)).toEqual([]);
      expect(JSON.stringify(runs) + log).not.toContain('sesame');
    }
    expect(served).toEqual([]);
  });

  test('a handler gets the variables, and the password is neither shown nor stored', async () => {
    const { runs, log } = await call([[['prints']]]);
    const shown = /^http:\/\/ann:\[secret https?_proxy\]@127/im;
    expect(runs[0].output).toMatch(shown);
    expect(log).toContain(runs[0].output);
    const files = readdirSync(join(directory, 'state'), { withFileTypes: true }).filter((entry) => entry.isFile());
    const stored = files.map(({ name }) => readFileSync(join(directory, 'state', name), 'latin1')).join();
    expect(stored).toContain(runs[0].id);
    expect(stored).not.toContain('sesame');
  });

  test('another process goes on with a run whose data holds the password', async () => {
    const command = (...args) => runBundle(directory, [...args, '--json'], { env: environment({}) });
    const { id } = (await command('run', 'later')).json;
    await command('send', 'go', 'k');
    const { status, output } = (await command('runs', id)).json;
    expect([status, output]).toEqual(['completed', expect.stringContaining('ann:[secret ')]);
  });

  test("traces go through the proxy, trusting the collector's own certificate, or a warning says why not", async () => {
    const trace = (endpoint, more = {}) => {
      const otel = { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_EXPORTER_OTLP_CERTIFICATE: CERTIFICATE };
      const env = environment({ ...otel, NODE_EXTRA_CA_CERTS: '', ...more });
      return runBundle(directory, ['run', 'prints', '--json'], { env });
    };
    await trace(PLAIN);
    await trace(SECURE);
    expect(proxied).toEqual([`POST ${PLAIN}/v1/traces`, 'CONNECT api.example.test:443']);
    expect(served.map(({ url }) => url)).toEqual(['/v1/traces', '/v1/traces']);
    expect((await trace('https://down.example.test')).stderr).toContain('refused the tunnel with status 502');
    const malformed = await trace(SECURE, { https_proxy: 'socks5://127.0.0.1' });
    expect(malformed).toMatchObject({ code: 0, stderr: expect.stringContaining('https_proxy must be a URL') });
  });
});

describe('choosing a proxy', () => {
  const PROXY = 'http://proxy.example.test:3128';
  const choose = (url, env) => {
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    return proxyFor(new URL(url))?.url.origin;
  };
  afterEach(() => void vi.unstubAllEnvs());

  test.each([
    [SECURE, { HTTPS_PROXY: PROXY }, PROXY],
    [SECURE, { HTTPS_PROXY: 'proxy.example.test:3128' }, PROXY],
    [SECURE, { HTTPS_PROXY: 'http://other.example.test', https_proxy: PROXY }, PROXY],
    [SECURE, { HTTPS_PROXY: PROXY, https_proxy: '' }, PROXY],
    [SECURE, { HTTP_PROXY: PROXY }, undefined],
    [PLAIN, { HTTPS_PROXY: PROXY }, undefined],
    ['http://127.0.0.1:11434', { HTTP_PROXY: PROXY }, undefined],
    ['http://[::1]:11434', { HTTP_PROXY: PROXY }, undefined],
    ['http://127.0.0.1:11434', { HTTP_PROXY: 'localhost:3128' }, 'http://localhost:3128'],
    ['http://app.localhost', { HTTP_PROXY: 'localhost:3128' }, undefined],
  ])('%s with %j', (url, env, expected) => expect(choose(url, env)).toBe(expected));

  test.each([
    ['*', 'api.example.test', true],
    ['example.test', 'api.example.test', true],
    ['.example.test', 'example.test', true],
    ['a.test, *.Example.test', 'api.example.test.', true],
    ['example.test', 'badexample.test', false],
    ['example.test:443', 'example.test', true],
    ['example.test:8443', 'example.test', false],
    ['192.0.2.0/24', '192.0.2.7', true],
    ['192.0.2.0/24,2.7,192.0.3.7/99,', '192.0.3.7', false],
    ['2001:db8::/32', '[2001:db8::1]', true],
    ['[2001:db8::1]:443', '[2001:db8::1]', true],
    ['2001:db8::1', '[2001:db8::2]', false],
  ])('NO_PROXY=%s and %s', (NO_PROXY, host, isDirect) => {
    expect(choose(`https://${host}`, { HTTPS_PROXY: PROXY, NO_PROXY })).toBe(isDirect ? undefined : PROXY);
  });

  test.each(['socks5://host:1080', 'http://', 'host:port', 'http://ann:100%@host', 'http://ann:12#34@host'])(
    '%s is malformed',
    (HTTPS_PROXY) => expect(() => choose(SECURE, { HTTPS_PROXY })).toThrow('HTTPS_PROXY must be a URL'),
  );
});
