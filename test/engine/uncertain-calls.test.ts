import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, expect, test } from 'vitest';
import { catalog, readYaml, tenon } from '../support/command.ts';
import { probeCatalog } from './probe.ts';

const REPLIES = {
  400: [400],
  429: [429],
  500: [500],
  503: [503],
  504: [504],
  later: [503, { 'retry-after': '1' }],
  302: [302, { location: '/200' }],
  then_404: [303, { location: '/404' }],
  then_later: [307, { location: '/later' }],
};
const MCP_REPLIES = {
  failed: { result: { isError: true, content: [] } },
  internal: { error: { code: -32603, message: 'Out of disk' } },
  unknown: { error: { code: -32602, message: 'Unknown tool' } },
  misfit: { error: { code: -32602, message: 'Output validation error: Invalid structured content' } },
};
const GREETING = {
  protocolVersion: '2025-06-18',
  capabilities: { tools: {} },
  serverInfo: { name: 's', version: '1' },
};

const server = createServer(async (request, response) => {
  const route = request.url.slice(1);
  const reply = (name) => response.writeHead(...(REPLIES[name] ?? [Number(name)])).end();
  if (route === 'moved') return response.writeHead(307, { location: '/mcp' }).end();
  if (route !== 'mcp') return reply(route);
  if (request.method !== 'POST') return reply(405);
  const { id, method, params } = JSON.parse(await text(request));
  if (id === undefined) return reply(202);
  if (method !== 'initialize' && !(params?.name in MCP_REPLIES)) return reply(params?.name ?? 400);
  const body = method === 'initialize' ? { result: GREETING } : MCP_REPLIES[params.name];
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', id, ...body }));
});
const closed = createServer();
await Promise.all([server, closed].map((one) => once(one.listen(0, '127.0.0.1'), 'listening')));
const [base, nowhere] = [server, closed].map((one) => `http://127.0.0.1:${one.address().port}`);
closed.close();
afterAll(() => server.close().closeAllConnections());

const http = (route, url = base) => ({ http: { method: 'POST', url: `${url}/${route}` } });
const mcp = (tool, name = 'remote') => ({ mcp: { server: name, tool } });
const handler = (name) => ({ handler: `./${name}.js` });
const throwing = (fields) => `export default () => { throw Object.assign(new Error('No.'), ${fields}); };`;

/** A write, its code, whether it is uncertain, and whether a mock needs more than the code to say the same. */
const CASES = {
  http_refused: [http(400), 'http_400', false],
  http_limited: [http(429), 'http_429', false],
  http_later: [http('later'), 'http_503', false],
  http_unreachable: [http(200, nowhere), 'unreachable', false],
  http_no_env: [http(200, '${{ env.NOT_SET }}'), 'missing_env', false],
  http_bad_url: [http("${{ '..' }}"), 'invalid_request', false],
  http_broken: [http(500), 'http_500', true],
  http_unavailable: [http(503), 'http_503', true, 'more'],
  http_gateway: [http(504), 'http_504', true],
  http_redirect: [http(302), 'http_302', true],
  http_then_refused: [http('then_404'), 'http_404', true, 'more'],
  http_then_later: [http('then_later'), 'http_503', true, 'more'],
  handler_throws: [handler('plain'), 'error', true],
  handler_status: [handler('status'), 'http_404', true],
  handler_sure: [handler('sure'), 'busy', false, 'more'],
  handler_unloadable: [handler('unloadable'), 'error', false, 'more'],
  handler_no_secret: [{ ...handler('plain'), secrets: ['NOT_SET_EITHER'] }, 'missing_secret', false],
  command_exit: [{ command: ['sh', '-c', 'exit 28'] }, 'exit_28', true],
  command_missing: [{ command: ['no-such-program'] }, 'missing_program', false],
  mcp_failed: [mcp('failed'), 'tool_error', true],
  mcp_internal: [mcp('internal'), 'mcp_error', true],
  mcp_misfit: [mcp('misfit'), 'mcp_error', true],
  mcp_unknown: [mcp('unknown'), 'mcp_error', false, 'more'],
  mcp_limited: [mcp('429'), 'http_429', false],
  mcp_later: [mcp('later'), 'http_503', false],
  mcp_unavailable: [mcp('503'), 'http_503', true, 'more'],
  mcp_redirected: [mcp('429', 'moved'), 'http_429', true, 'more'],
  mcp_not_opened: [mcp('failed', 'broken'), 'http_500', false, 'more'],
};
const retried = (tool, more) => ({ steps: [{ id: 'a', tool, retry: { attempts: 2, delay: '0s', ...more } }] });
const servers = { remote: { url: `${base}/mcp` }, moved: { url: `${base}/moved` }, broken: { url: `${base}/500` } };
const files = {
  'tenon.yaml': { servers },
  'tools/plain.js': throwing('{}'),
  'tools/status.js': throwing("{ code: 'http_404' }"),
  'tools/sure.js': throwing("{ code: 'busy', uncertain: false }"),
  'tools/unloadable.js': `if (Date.now()) throw new Error('At import.');\n${throwing('{}')}`,
  'workflows/named.yaml': retried('http_gateway', { errors: ['http_504'] }),
};
for (const [name, [tool]] of Object.entries(CASES)) {
  files[`tools/${name}.yaml`] = tool;
  files[`workflows/w_${name}.yaml`] = retried(name);
}
const { library } = probeCatalog(files);

async function attemptsOf(workflow) {
  const run = await library().run(workflow, {});
  const attempts = (await library().timeline(run.id)).filter(({ type }) => type === 'started').length;
  return { code: run.error.code, attempts, uncertain: run.uncertain.length > 0 };
}

test.each(Object.entries(CASES))('%s is retried only if nothing happened', async (name, [, code, uncertain]) => {
  expect(await attemptsOf(`w_${name}`)).toEqual({ code, attempts: uncertain ? 1 : 2, uncertain });
});

test('a retry that names the code repeats an uncertain call', async () => {
  expect(await attemptsOf('named')).toEqual({ code: 'http_504', attempts: 2, uncertain: true });
});

test('a mock with the same code is retried as the real call is', async () => {
  const tests = Object.entries(CASES).map(([name, [, code, uncertain, more]]) => {
    const mocks = { a: { error: more ? { code, uncertain } : code } };
    const calls = { a: uncertain ? [{}] : [{}, {}] };
    return [`workflows/w_${name}.test.yaml`, [{ name, mocks, expect: { error: code, calls } }]];
  });
  const directory = catalog({ ...files, ...Object.fromEntries(tests) });
  await tenon(directory, ['lock']);
  expect(await tenon(directory, ['test'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`${tests.length} `),
  });
});

test.each(['http_unavailable', 'handler_sure', 'http_gateway'])('a recording of %s keeps the fact', async (name) => {
  const [, , uncertain, more] = CASES[name];
  const directory = catalog(files);
  await tenon(directory, ['lock']);
  const { id } = (await tenon(directory, ['run', `w_${name}`, '--json'])).json;
  expect((await tenon(directory, ['record', id])).code).toBe(0);
  const [recorded] = readYaml(directory, `workflows/w_${name}.test.yaml`);
  expect(recorded.mocks.a.error.uncertain).toBe(more && uncertain);
  expect(recorded.expect.calls.a).toHaveLength(uncertain ? 1 : 2);
});
