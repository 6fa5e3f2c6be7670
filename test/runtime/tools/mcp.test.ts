import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text as bodyOf } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { catalog, folder, git, node, tenon, write } from '../../support/command.ts';
import { must, ODD_SERVER, realServer } from '../../support/mcp.ts';
import { isAlive, until } from '../../support/wait.ts';

const KEY = 'the-key-of-this-server';
const data = folder({ 'note.txt': 'héllo\n' });
const notes = join(data, 'notes');
const tool = (server, name, more = {}) => ({ mcp: { server, tool: name }, ...more });

const seen = [];
let session = 'first';
const remote = createServer(async (request, response) => {
  if (request.method !== 'POST') return void response.writeHead(405).end();
  if (request.headers.authorization !== `Bearer ${KEY}`) return void response.writeHead(401).end();
  const { id, method, params } = JSON.parse(await bodyOf(request));
  const reply = (result) => `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${result}}`;
  if (method === 'initialize') {
    const info = {
      protocolVersion: '2025-06-18',
      capabilities: { tools: {} },
      serverInfo: { name: 'r', version: '1' },
    };
    response.writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': session });
    return void response.end(reply(JSON.stringify(info)));
  }
  if (request.headers['mcp-session-id'] !== session) return void response.writeHead(404).end();
  if (id === undefined) return void response.writeHead(202).end();
  seen.push(params.name);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (params.name === 'cut') response.write(': at work\n\n', () => response.destroy());
  else
    response.end(`data: ${reply('{"content":[],\r\ndata: "structuredContent":{"id":12345678901234567890}}')}\r\n\r\n`);
});

let source;
let release;
let library;
let env;
const call = (name, input = {}) => library.run(name, input, { kind: 'tool' });

beforeAll(async () => {
  await once(remote.listen(0, '127.0.0.1'), 'listening');
  env = { DATA: data, REMOTE: `http://127.0.0.1:${remote.address().port}/mcp`, ODD_KEY: KEY, OTHER_KEY: 'not-for-it' };
  const odd = { command: ['node', './odd.mjs'], env: { KEY: '${{ secrets.ODD_KEY }}', NOTES: notes } };
  const oddTools = ['about', 'large', 'huge', 'refuse', 'die', 'cling', 'unknown'];
  source = catalog({
    'tenon.yaml': {
      limits: { value_bytes: 100_000 },
      servers: {
        files: { command: ['node', realServer('filesystem'), '${{ env.DATA }}'] },
        everything: { command: ['node', realServer('everything')] },
        odd,
        strict: { command: odd.command, env: { STRICT: '1' } },
        remote: { url: '${{ env.REMOTE }}', headers: { authorization: 'Bearer ${{ secrets.ODD_KEY }}' } },
        locked: { url: '${{ env.REMOTE }}', headers: { authorization: '${{ secrets.OTHER_KEY }}' } },
        absent: { command: ['no-such-program'] },
        broken: { command: ['node', '-e', 'console.error("no config"); process.exit(2)'] },
        keyless: { command: odd.command, env: { KEY: '${{ secrets.UNSET_KEY }}' } },
      },
    },
    'odd.mjs': ODD_SERVER,
    ...Object.fromEntries(oddTools.map((name) => [`tools/${name}.yaml`, tool('odd', name)])),
    ...Object.fromEntries(
      ['strict', 'remote', 'locked', 'absent', 'broken', 'keyless'].map((name) => [
        `tools/${name}.yaml`,
        tool(name, 'large'),
      ]),
    ),
    'tools/json.yaml': tool('odd', 'json', { output: { type: 'object' } }),
    'tools/hang.yaml': tool('odd', 'hang', { timeout: '300ms' }),
    'tools/stall.yaml': tool('odd', 'hang'),
    'tools/cut.yaml': tool('remote', 'cut'),
    'workflows/stuck.yaml': {
      steps: [
        { id: 'a', tool: 'cling' },
        { id: 'b', tool: 'stall' },
      ],
    },
  });
  await must(source, ['lock']);
  await must(source, ['import', 'mcp', 'files'], { env });
  await must(source, ['import', 'mcp', 'everything'], { env });
  await must(source, ['build']);
  release = folder();
  cpSync(join(source, 'dist'), release, { recursive: true });
  Object.assign(process.env, env);
  library = await (await import(join(release, 'runtime.mjs'))).open({ state: join(release, 'state') });
});

afterAll(async () => {
  await library?.close();
  remote.close();
});

test('server-filesystem works from the bundle', async () => {
  const path = join(data, 'new.txt');
  expect((await call('write_file', { path, content: 'written' })).status).toBe('completed');
  expect(readFileSync(path, 'utf8')).toBe('written');
  const input = JSON.stringify({ path: join(data, 'note.txt') });
  const read = await node(release, ['runtime.mjs', 'run', 'read_text_file', '--input', input, '--json']);
  expect(read.json.output).toEqual({ content: 'héllo\n' });
  expect((await call('read_text_file', { path: join(data, 'none') })).error).toMatchObject({
    code: 'tool_error',
    message: expect.stringContaining('ENOENT'),
  });
});

test('server-everything gives text, structure, images and resources', async () => {
  expect((await call('echo', { message: 'hi' })).output).toBe('Echo: hi');
  expect((await call('get-structured-content', { location: 'Chicago' })).output.temperature).toBeTypeOf('number');
  expect((await call('get-tiny-image')).output.images).toEqual([
    expect.stringMatching(/^data:image\/png;base64,iVBOR/),
  ]);
  expect((await call('get-resource-links', { count: 2 })).output.resources).toMatchObject([
    { uri: expect.any(String) },
    { uri: expect.any(String) },
  ]);
});

test('calls share one process, which sees only what it is given', async () => {
  const runs = await Promise.all(Array.from({ length: 20 }, () => call('about')));
  expect(new Set(runs.map(({ output }) => output.pid)).size).toBe(1);
  expect(runs[0].output.env.KEY).toBe('[secret ODD_KEY]');
  expect(Object.keys(runs[0].output.env).filter((name) => name in env)).toEqual([]);
  expect((await call('refuse')).error.message).toContain('no such row for [secret ODD_KEY]');
});

test('no integer is rounded, over either transport or in text', async () => {
  for (const name of ['large', 'json', 'remote', 'strict']) {
    expect(await call(name)).toMatchObject({ error: null, output: { id: '12345678901234567890' } });
  }
});

test('a timeout cancels the request and keeps the connection', async () => {
  const { pid } = (await call('about')).output;
  expect((await call('hang')).error.code).toBe('timeout');
  await until(() => expect(readFileSync(notes, 'utf8')).toContain('notifications/cancelled'));
  expect((await call('about')).output.pid).toBe(pid);
});

test('a write that loses its connection is uncertain, and the next call opens a new one', async () => {
  const died = await call('die');
  expect(died).toMatchObject({ error: { code: 'connection_lost' }, uncertain: [{ tool: 'die' }] });
  expect(died.error.message).toContain('exited with code 3.\nout of luck');
  expect((await call('huge')).error.code).toBe('limit');
  expect((await call('about')).status).toBe('completed');
  expect(await call('cut')).toMatchObject({ error: { code: 'connection_lost' }, uncertain: [{ tool: 'cut' }] });
  session = 'second';
  seen.length = 0;
  expect((await call('remote')).status).toBe('completed');
  expect(seen).toEqual(['large']);
});

test.each([
  ['absent', 'missing_program', 'The server absent cannot start no-such-program'],
  ['broken', 'unreachable', 'exited with code 2.\nno config'],
  ['keyless', 'missing_secret', 'servers.keyless.env in tenon.yaml needs the secret UNSET_KEY'],
  ['locked', 'http_401', 'See servers.locked in tenon.yaml'],
  ['unknown', 'mcp_error', 'Not known'],
])('%s fails with nothing in doubt', async (name, code, message) => {
  expect(await call(name)).toMatchObject({ error: { code, message: expect.stringContaining(message) }, uncertain: [] });
});

test('a server that will not leave is ended with its children, even after SIGKILL', async () => {
  const { pids } = (await node(release, ['runtime.mjs', 'run', 'cling', '--json'])).json.output;
  expect(pids.filter(isAlive)).toEqual([]);

  writeFileSync(notes, '');
  const running = spawn(process.execPath, ['runtime.mjs', 'run', 'stuck'], { cwd: release, stdio: 'ignore' });
  await until(() => expect(readFileSync(notes, 'utf8')).toContain('tools/call hang'));
  const clinging = /clings (.*)/.exec(readFileSync(notes, 'utf8'))[1].split(',');
  expect(clinging.filter(isAlive)).toHaveLength(2);
  running.kill('SIGKILL');
  await until(() => expect(clinging.filter(isAlive)).toEqual([]));
});

test("a server's files are locked, its changes are in the diff, and only a release that needs the client has it", async () => {
  git(source, 'init');
  git(source, 'add', 'tenon.yaml', 'tenon.lock', 'odd.mjs', 'tools', 'workflows');
  git(source, 'commit', '-m', 'Start');
  const settings = JSON.parse(readFileSync(join(source, 'tenon.yaml'), 'utf8'));
  settings.servers.strict.env.KEY = '${{ secrets.OTHER_KEY }}';
  write(source, { 'odd.mjs': `${ODD_SERVER}\n// edited\n`, 'tenon.yaml': settings });
  expect((await tenon(source, ['validate', '--json'])).json.diagnostics).toMatchObject([{ code: 'hash-drift' }]);
  await must(source, ['lock']);
  const { changes, risks } = (await must(source, ['diff', 'HEAD', '--json'])).json;
  expect(changes).toContainEqual(expect.objectContaining({ kind: 'server', name: 'strict', action: 'changed' }));
  expect(changes).toContainEqual(expect.objectContaining({ kind: 'tool', name: 'about', action: 'changed' }));
  expect(risks).toMatchObject([{ code: 'new-secret' }]);

  const unused = catalog({ 'tenon.yaml': { servers: { files: settings.servers.files } } });
  await must(unused, ['build']);
  const hasClient = (directory) => readFileSync(join(directory, 'runtime.mjs'), 'utf8').includes('__handlers["/mcp"]');
  expect([release, join(unused, 'dist')].map(hasClient)).toEqual([true, false]);
});
