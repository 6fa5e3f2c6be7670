import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { catalog, folder, node, TENON, write } from '../support/command.ts';
import { must } from '../support/mcp.ts';
import { object } from '../support/schemas.ts';
import { serve } from '../support/server.ts';

const TEXT = { type: 'string' };
const PASS = '${{ input }}';
const data = folder();
let root;
let bundle;
let server;
const tokens = {};
const clients = [];

async function connect(transport, mode) {
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
  await client.connect(transport);
  clients.push(client);
  const { tools } = await client.listTools();
  const call = (name, args = {}, more = {}) => client.callTool({ name, arguments: args, ...more });
  return { client, tools, call, run: async (name, args = {}) => (await call(name, args)).structuredContent };
}
const overStdio = (args, mode) =>
  connect(new StdioClientTransport({ command: process.execPath, args, cwd: root, env: process.env }), mode);
function overHttp(token, mode = 'auto') {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return connect(new StreamableHTTPClientTransport(new URL(`${server.url}/mcp`), { requestInit }), mode);
}

beforeAll(async () => {
  root = catalog({
    'tenon.yaml': `policies: [{ name: no_interns, tools: [erase], if: "run.actor == 'intern'", then: deny }]`,
    'tools/erase.yaml': { effect: 'destructive', input: object({ path: TEXT }), handler: './erase.ts' },
    'tools/erase.ts':
      "import { writeFileSync } from 'node:fs';\nexport default ({ path }) => writeFileSync(path, '');\n",
    'skills/wipe.yaml': { input: object({ path: TEXT }), steps: [{ id: 'erase', tool: 'erase', with: PASS }] },
    'workflows/purge.yaml': {
      input: object({ path: { ...TEXT, 'x-sensitive': true } }),
      steps: [{ id: 'wipe', skill: 'wipe', with: PASS }],
      result: '${{ input.path }}',
    },
    'workflows/greet.yaml': {
      description: 'Say hello.',
      input: object({ name: TEXT }),
      output: { $defs: { line: TEXT }, ...object({ line: { $ref: '#/$defs/line' } }) },
      steps: [{ id: 'named', check: "input.name != ''", message: 'Give a name.' }],
      result: { line: 'Hello, ${{ input.name }}' },
    },
    'skills/greet.yaml': { when: 'Someone arrives.', instructions: 'Be warm.' },
    'workflows/倍.yaml': { input: { type: 'number' }, steps: [{ id: 'twice', value: '${{ input * 2 }}' }] },
    'workflows/nap.yaml': { steps: [{ id: 'nap', sleep: '1d' }] },
    'workflows/old.yaml': { deprecated: true, steps: [{ id: 'one', value: 1 }] },
  });
  await must(root, ['lock']);
  await must(root, ['build']);
  bundle = join(root, 'dist/runtime.mjs');
  server = await serve(folder(), bundle, { args: ['--state', join(data, 'served')] });
  for (const [name, ...rest] of [['ada'], ['bob'], ['intern'], ['reader', '--can', 'read']]) {
    const made = await node(root, [bundle, 'token', 'create', name, ...rest, '--state', join(data, 'served')]);
    tokens[name] = made.stdout.trim();
  }
});

afterAll(async () => {
  await Promise.all(clients.map((client) => client.close()));
  await server?.stop();
});

test.each([
  ['tenon mcp', 'legacy', () => overStdio([TENON, 'mcp'], 'legacy')],
  ["the bundle's mcp", 'modern', () => overStdio([bundle, 'mcp'], 'auto')],
  ['/mcp', 'legacy', () => overHttp(tokens.ada, 'legacy')],
  ['/mcp', 'modern', () => overHttp(tokens.ada)],
])('the official client drives %s in the %s era', async (_, era, open) => {
  const { client, tools, call, run } = await open();
  expect(client.getProtocolEra()).toBe(era);
  const named = (title) => tools.find((tool) => tool.title === title);
  expect(named('old')).toBeUndefined();
  expect(named('greet')).toMatchObject({
    description: 'Say hello.',
    inputSchema: object({ name: TEXT }),
    annotations: { readOnlyHint: true },
  });
  expect(named('purge').annotations).toEqual({ readOnlyHint: false, destructiveHint: true });

  expect(await run('greet', { name: 'Ada' })).toMatchObject({ status: 'completed', output: { line: 'Hello, Ada' } });
  expect((await run(named('倍').name, { input: 21 })).output).toBe(42);
  expect((await call('skill_greet')).content.at(-1).text).toBe('Be warm.');
  expect(await call('greet', { name: '' })).toMatchObject({
    isError: true,
    structuredContent: { error: { code: 'check' } },
  });
  expect(await call('greet', { name: 1 })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('name') }],
  });
  const rounded = await call(named('倍').name, { input: 2 ** 60 }).then(JSON.stringify, String);
  expect(rounded).toContain('too large to hold');
  await expect(call('erase')).rejects.toThrow('There is no tool "erase"');

  const once = () => call('nap', {}, { _meta: { 'tenon/idempotency-key': `${_} ${era}` } });
  const { id } = (await once()).structuredContent;
  expect((await once()).structuredContent).toMatchObject({ id, status: 'waiting' });
  expect(await run('tenon_get_run', { run: id, wait_seconds: 0 })).toMatchObject({ waiting: [{ kind: 'sleep' }] });
  expect(await call('tenon_cancel_run', { run: id })).toMatchObject({
    isError: false,
    structuredContent: { status: 'cancelled' },
  });
});

test('over stdio, a destructive call waits for a person, and the client follows the run', async () => {
  const { run } = await overStdio([bundle, 'mcp', '--state', join(data, 'own')], 'legacy');
  const path = join(data, 'first');
  const { id, waiting } = await run('wipe', { path });
  expect(waiting).toMatchObject([{ kind: 'approval', tool: 'erase' }]);
  expect(existsSync(path)).toBe(false);
  const following = run('tenon_get_run', { run: id, wait_seconds: 55 });
  await node(root, [bundle, 'approve', waiting[0].id, '--state', join(data, 'own')]);
  expect((await following).status).toBe('completed');
  expect(existsSync(path)).toBe(true);
});

test('over HTTP, a client has the limits of its token, and someone else must approve', async () => {
  const ada = await overHttp(tokens.ada);
  const path = join(data, 'second');
  await expect(ada.call('wipe', { path })).rejects.toThrow('There is no tool');
  const { id, waiting } = await ada.run('purge', { path });
  expect(waiting).toMatchObject([{ input: { path: '[sensitive]' } }]);
  const approve = (name) => server.as(tokens[name]).post(`/api/waits/${waiting[0].id}/approve`);
  expect((await approve('ada')).status).toBe(403);
  expect((await (await overHttp(tokens.bob)).call('tenon_cancel_run', { run: id })).isError).toBe(true);
  expect(existsSync(path)).toBe(false);
  await approve('bob');
  expect(await ada.run('tenon_get_run', { run: id })).toMatchObject({ status: 'completed', output: path });

  expect((await (await overHttp(tokens.intern)).run('purge', { path })).error.code).toBe('denied');
  const statusOf = async (token, headers?) => (await server.as(token).post('/mcp', {}, headers)).status;
  expect(await statusOf(undefined)).toBe(401);
  expect(await statusOf(tokens.reader)).toBe(403);
  expect(await statusOf(tokens.ada, { origin: 'https://example.com' })).toBe(403);
});

test("one catalog imports another's workflows and calls them in the newest revision, also from its tests", async () => {
  const servers = {
    far: { url: `${server.url}/mcp`, headers: { authorization: 'Bearer ${{ secrets.FAR_TOKEN }}' } },
    near: { command: ['node', bundle, 'mcp', '--state', join(data, 'near')] },
  };
  const user = catalog({ 'tenon.yaml': { servers } });
  const env = { FAR_TOKEN: tokens.bob };
  for (const name of ['far', 'near']) {
    await must(user, ['import', 'mcp', name, '--only', 'greet', '--prefix', `${name}_`], { env });
  }
  write(user, {
    'workflows/both.yaml': {
      steps: ['far', 'near'].map((id) => ({ id, tool: `${id}_greet`, with: { name: id } })),
      result: '${{ [steps.far.output?.line ?? null, steps.near.output?.line ?? null] }}',
    },
    'workflows/both.test.yaml': [{ name: 'greets', expect: { output: ['Hello, far', 'Hello, near'] } }],
  });
  await must(user, ['test'], { env });
});
