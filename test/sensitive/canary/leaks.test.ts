import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { readReply } from '../../support/chat.ts';
import { catalog, git, node, tenonProcess, write } from '../../support/command.ts';
import { modelServer } from '../../support/model-server.ts';
import { lockAndBuild } from '../../support/release.ts';
import { ADMIN, serve } from '../../support/server.ts';
import { asGithub } from '../../support/webhooks.ts';
import { answer, CHATS, filesOf, PRIVATE, SECRET, TURNS, WORKFLOWS } from './catalog.ts';

/** Any eight characters in a row count, since a message may be cut in the middle of a value. */
function leaks(canary, outputs) {
  const pieces = Array.from({ length: canary.length - 7 }, (_, at) => canary.slice(at, at + 8));
  const pattern = new RegExp(pieces.join('|'), 'i');
  return Object.entries(outputs).flatMap(([name, output]) => {
    const lines = typeof output === 'string' ? output.split('\n') : [output].flat().map((one) => JSON.stringify(one));
    return lines.flatMap((line) => {
      const at = line.search(pattern);
      return at < 0 ? [] : `${name}: ${line.slice(0, 110)} … ${line.slice(Math.max(0, at - 50), at + 30)}`;
    });
  });
}

const filesIn = (directory) =>
  readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), 'latin1')]);

const closers = [];
afterAll(() => Promise.all(closers.map((close) => close())));

async function listen(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  closers.push(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** What may hold neither value, and what may hold the sensitive one. */
const shown = {};
const trusted = {};
const runs = {};

/** Sends each chat two messages. The library is an administrator, so only the analysis masks what it is shown. */
async function converse(root, bundle, model) {
  vi.stubEnv('CANARY', SECRET);
  const library = await (await import(bundle)).open({ state: join(root, '.tenon'), log: () => {} });
  // The model repeats all that it is sent.
  model.script(...Array(20).fill(({ messages }) => messages.map(({ content }) => content).join(' ')));
  for (const name of Object.keys(CHATS)) {
    for (const value of [PRIVATE, 'plain']) {
      const [message, input] = name === 'marked' ? [value, {}] : ['Hello.', { id: 'c7', ssn: value }];
      const { run } = await readReply(library.chat(name, message, { conversation: name, input }));
      shown[`message ${value === PRIVATE ? 1 : 2} to ${name}`] = await library.timeline(run);
      trusted[`last message to ${name}`] = await library.timeline(run, { reveal: true });
    }
  }
  await library.close();
  vi.unstubAllEnvs();
}

beforeAll(async () => {
  const model = await modelServer();
  closers.push(model.close);
  trusted.prompts = model.script(...TURNS);
  shown.traces = [];
  const collector = await listen(async (request, response) => {
    shown.traces.push(await text(request));
    response.end('{}');
  });
  const root = catalog({ ...filesOf({ modelUrl: model.url, echoUrl: await listen(answer) }), '.gitignore': 'dist' });
  await lockAndBuild(root);
  git(root, 'init');
  git(root, 'add', '.');
  git(root, 'commit', '-m', 'Start');
  const bundle = join(root, 'dist/runtime.mjs');
  const tracing = { OTEL_EXPORTER_OTLP_ENDPOINT: collector, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' };
  const server = await serve(root, bundle, { env: { TENON_TOKEN: ADMIN, CANARY: SECRET, ...tracing } });
  closers.push(server.stop);
  const { admin } = server;
  const reader = await server.user('reader', '--can', 'read,start,cancel');

  for (const name of Object.keys(WORKFLOWS).filter((one) => one !== 'hooked'))
    runs[name] = (await admin.run(name, { id: 'c7', ssn: PRIVATE })).id;
  shown.hook = (await reader.post('/hooks/hooked', ...asGithub({ ssn: PRIVATE }, { secret: SECRET }))).body;
  runs.hooked = shown.hook.run;
  shown['refused hook'] = (
    await reader.post('/hooks/hooked', ...asGithub({ ssn: [PRIVATE] }, { secret: SECRET }))
  ).body;
  shown.waiting = (await reader.get('/api/runs?status=waiting')).body;
  shown.waits = (await reader.get('/api/waits')).body;
  shown['runs, while they wait'] = (await node(root, [bundle, 'runs', '--json'])).json;
  shown.cancel = (await reader.post(`/api/runs/${runs.cancelled}/cancel?wait=1m`)).body;
  await admin.post('/api/events', { event: 'reply', key: PRIVATE, data: PRIVATE });
  for (const { id, kind } of shown.waiting.flatMap(({ waiting }) => waiting))
    if (kind === 'approval') await admin.post(`/api/waits/${id}/approve`, {});

  for (const [name, id] of Object.entries(runs)) {
    shown[`stream of ${name}`] = await (await reader.stream(`/api/runs/${id}/events`)).ended;
    shown[`run ${name}`] = (await reader.get(`/api/runs/${id}`)).body;
    shown[`timeline of ${name}`] = (await reader.get(`/api/runs/${id}/timeline`)).body;
    trusted[name] = (await admin.get(`/api/runs/${id}/timeline?reveal=true`)).body;
  }
  for (const path of ['/healthz', '/api/runs', '/api/stats', '/api/releases', '/api/definitions/tool/fetch'])
    shown[path] = (await reader.get(path)).body;
  const mcp = async (name, given) => {
    const body = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: given } };
    const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
    headers.authorization = `Bearer ${reader.token}`;
    return (await fetch(`${server.url}/mcp`, { method: 'POST', headers, body: JSON.stringify(body) })).text();
  };
  shown['waits over MCP'] = await mcp('waits', { id: 'c7', ssn: PRIVATE });
  shown["another's run over MCP"] = await mcp('tenon_get_run', { run: runs.kinds });
  shown.log = (await server.stop('SIGTERM')).stderr;

  await converse(root, bundle, model);

  const printed = async (...args) => {
    const { stdout, stderr } = await tenonProcess(root, args);
    shown[args.join(' ')] = stdout + stderr;
    return stdout + stderr;
  };
  await printed('stats');
  await printed('runs', runs.unwound);
  for (const name of ['kinds', 'failures', 'waits', 'agents', 'unwound', 'hooked'])
    expect(await printed('record', runs[name], '--dry-run')).toContain('mocks:');
  write(root, { 'workflows/kinds.yaml': JSON.stringify(WORKFLOWS.kinds).replaceAll('input.ssn }}', 'input.ssn }}!') });
  expect(await printed('diff', 'HEAD', '--replay')).toContain('In the runs of workflow `kinds`');
  Object.assign(trusted, Object.fromEntries(filesIn(join(root, '.tenon'))));
});

test('both values go everywhere', () => {
  const endings = Object.keys(runs).map((name) => [name, shown[`run ${name}`].status]);
  expect(Object.fromEntries(endings)).toEqual({
    ...{ kinds: 'completed', failures: 'completed', waits: 'completed', agents: 'completed' },
    ...{ misfit: 'failed', unwound: 'failed', hooked: 'failed', cancelled: 'cancelled' },
  });
  for (const name of Object.keys(runs)) expect(JSON.stringify(trusted[name]), name).toContain(PRIVATE);
  for (const { id } of WORKFLOWS.failures.steps.filter((step) => step.with?.how === 'fine')) {
    const { result } = trusted.failures.find(({ type, step }) => type === 'completed' && step === id);
    expect(JSON.stringify(result), id).toContain('[secret CANARY]');
  }
  for (const name of Object.keys(CHATS)) {
    const results = trusted[`last message to ${name}`].filter(({ result }) =>
      JSON.stringify([result]).includes(PRIVATE),
    );
    expect(
      results.map(({ step }) => step),
      name,
    ).toEqual(name === 'remembered' ? ['read'] : ['recall/a', 'recall', 'read']);
  }
  const { proposals } = shown['timeline of agents'].find(({ type }) => type === 'replied');
  expect(proposals.map(({ name }) => name)).toEqual(['echo', 'failing', '[sensitive]', 'echo']);
  expect(trusted.prompts).toHaveLength(TURNS.length);
  expect(shown.traces.join()).toContain('invoke_agent');
  expect(shown['waits over MCP']).toContain('[sensitive]');
  expect(shown.log).toContain('[sensitive]');
});

test('the sensitive value is shown nowhere', () => {
  expect(leaks(PRIVATE, shown)).toEqual([]);
});

test('the secret is shown, stored and told to a model nowhere', () => {
  const prompts = trusted.prompts.map(({ headers: _, ...request }) => request);
  expect(leaks(SECRET, { ...shown, ...trusted, prompts })).toEqual([]);
});
