import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { catalog, TENON, tenon, write } from '../support/command.ts';
import { place, releaseOf, step } from '../support/runtime.ts';
import { serve } from '../support/server.ts';
import { until } from '../support/wait.ts';

const SETTINGS = { vars: { where: 'home' }, environments: { staging: { where: 'staging' } } };
const FILES = {
  'tenon.yaml': SETTINGS,
  'tools/pid.yaml': { effect: 'read', handler: './pid.js' },
  'tools/pid.js': 'export default () => process.pid;',
};
const workflowsOf = (version) => ({
  version: [{ id: 'which', value: `${version} at \${{ vars.where }}` }],
  two: [step('first'), step('second')],
  ask: [
    { id: 'review', approval: {} },
    { id: 'who', tool: 'pid' },
  ],
  hear: [
    { id: 'news', wait: { event: 'news' } },
    { id: 'who', tool: 'pid' },
  ],
});

let one, two;
beforeAll(async () => {
  [one, two] = await Promise.all(['one', 'two'].map((version) => releaseOf(workflowsOf(version), FILES)));
});

async function start({ cwd, bundle }, options?) {
  const server = await serve(cwd, bundle, options);
  onTestFinished(() => server.stop());
  return server;
}
const versionAt = async (server) => (await server.admin.run('version')).output;

test('the first start is on loopback, lets nobody in, and says how to get a token', async () => {
  const here = place(one);
  const server = await start(here, { env: {}, args: ['--json'] });
  expect(JSON.parse(server.output.stdout)).toMatchObject({
    url: expect.stringMatching(/^http:\/\/127\.0\.0\.1:[1-9]/),
  });
  await until(() => expect(server.output.stderr).toContain('node runtime.mjs token create NAME --role ROLE'));
  for (const token of [undefined, 'undefined', ' ']) expect((await server.as(token).get('/api/runs')).status).toBe(401);
  const { stdout } = await here.text('token', 'create', 'ada');
  expect((await server.as(stdout.trim()).get('/api/me')).body.name).toBe('ada');
});

test('a port in use, or a bad option, is a clear error that changes nothing', async () => {
  const { port } = new URL((await start(place(one))).url);
  const here = place(two);
  expect(await here.text('serve', '--port', port)).toMatchObject({
    code: 2,
    stderr: `error: Cannot listen on 127.0.0.1 port ${port}: the port is in use. Stop what uses it, or choose another with --port.\n`,
  });
  expect(existsSync(here.state)).toBe(false);
  for (const [option, value, text] of [
    ['--port', '70000', '65535'],
    ['--host', '', 'address'],
    ['--grace', '5', '30s'],
    ['--env', 'prod', 'staging'],
  ]) {
    expect(await here.text('serve', '--port', '0', option, value)).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(text),
    });
  }
});

test('SIGTERM lets a call finish, answers those who wait, and the next start goes on from there', async () => {
  const here = place(one);
  const server = await start(here, { args: ['--grace', '1m'] });
  here.set('hold-first');
  const held = server.admin.post('/api/runs?wait=1m', { workflow: 'two' });
  await until(() => expect(here.names()).toEqual(['first']));
  const [{ id }] = (await server.admin.get('/api/runs')).body;
  const stream = await server.admin.stream(`/api/runs/${id}/events`);
  // A client that never finishes its request does not hold the server up.
  const stalled = connect(Number(new URL(server.url).port), '127.0.0.1').on('error', () => {});
  await new Promise((done) => stalled.write('POST /api/runs HTTP/1.1\r\n', done));
  const ended = server.stop('SIGTERM');
  const seen = await stream.ended;
  here.clear('hold-first');
  expect(await held).toMatchObject({ status: 202, body: { id, status: 'running' } });
  expect((await ended).code).toBe(0);
  expect(here.names()).toEqual(['first']);

  const { admin } = await start(here);
  const rest = await (await admin.stream(`/api/runs/${id}/events`, { 'last-event-id': seen.at(-1).id })).ended;
  expect(rest.pop().data.status).toBe('completed');
  expect([...seen, ...rest].map(({ data }) => data)).toEqual((await admin.get(`/api/runs/${id}/timeline`)).body);
  expect(here.names()).toEqual(['first', 'second']);
});

test('a call that outlasts the grace is not made again unasked', async () => {
  const here = place(one);
  const server = await start(here, { args: ['--grace', '50ms'] });
  here.set('hold-first');
  const { id } = (await server.admin.post('/api/runs', { workflow: 'two' })).body;
  await until(() => expect(here.names()).toEqual(['first']));
  expect((await server.stop('SIGTERM')).code).toBe(0);
  const { admin } = await start(here);
  await until(async () =>
    expect((await admin.get('/api/waits')).body).toMatchObject([{ kind: 'interrupted', run: { id } }]),
  );
  expect(here.names()).toEqual(['first']);
});

test('a stop under load keeps every run that was acknowledged, and no other', async () => {
  const here = place(one);
  const server = await start(here);
  const replies = [];
  const client = async () => {
    for (;;) replies.push(await server.admin.post('/api/runs?wait=1m', { workflow: 'two' }));
  };
  const clients = Promise.allSettled(Array.from({ length: 10 }, client));
  await until(() => expect(replies.length).toBeGreaterThan(20));
  expect((await server.stop('SIGTERM')).code).toBe(0);
  await clients;
  expect(replies.filter(({ status }) => ![200, 202, 503].includes(status))).toEqual([]);
  const acknowledged = replies.flatMap(({ body }) => body.id ?? []).sort();
  await here.call('resume');
  const runs = (await here.call('runs', '--limit', '100000')).json;
  expect(runs.map(({ id, status }) => [id, status]).sort()).toEqual(acknowledged.map((id) => [id, 'completed']));
  expect(here.effects()).toHaveLength(2 * acknowledged.length);
});

test('the command line leaves a run to the server, and continues it itself once that has died', async () => {
  const here = place(one);
  const server = await start(here);
  const [asked, hearing, later] = await Promise.all(['ask', 'hear', 'ask'].map((name) => server.admin.run(name)));
  expect((await here.call('approve', asked.waiting[0].id)).json.id).toBe(asked.id);
  expect((await here.call('send', 'news', hearing.id)).json.delivery).toBe('delivered');
  for (const { id } of [asked, hearing]) {
    expect((await server.admin.get(`/api/runs/${id}?wait=1m`)).body.output).toBe(server.pid);
  }
  await server.stop();
  expect((await here.call('approve', later.waiting[0].id)).json.status).toBe('completed');
});

test('another bundle goes live when it is served, and a restart does not undo a deploy', async () => {
  const here = place(one);
  const newer = place(two, here.cwd);
  const served = async (from, ...args) => {
    const server = await start(from, { args });
    const version = await versionAt(server);
    await server.stop('SIGTERM');
    return version;
  };
  const first = await start(here);
  const waiting = await first.admin.run('ask');
  await newer.call('deploy');
  expect(await versionAt(first)).toBe('two at home');
  const deployments = (await first.admin.get('/api/releases')).body;
  expect(deployments).toMatchObject([{ via: 'deploy' }, { via: 'serve', release: waiting.release }]);
  await first.stop('SIGTERM');

  expect(await served(here, '--env', 'staging')).toBe('two at staging');
  expect(await served(here)).toBe('two at staging');
  expect(await served(newer)).toBe('two at staging');
  await here.call('deploy');
  expect(await served(newer)).toBe('one at staging');
  await newer.call('deploy');
  expect(await served(here)).toBe('one at staging');
});

test('tenon serves the working tree only while nothing is deployed', async () => {
  const cwd = catalog({ 'workflows/version.yaml': { steps: [{ id: 'which', value: 'one' }] } });
  const server = await start({ cwd, bundle: TENON });
  expect(await versionAt(server)).toBe('one');
  await server.stop('SIGINT');
  write(cwd, { 'workflows/version.yaml': 'steps: [' });
  const again = await start({ cwd, bundle: TENON });
  expect(await versionAt(again)).toBe('one');
  expect(again.output.stderr).toContain('tenon deploy');
  expect((await tenon(cwd, ['serve', '--port', '0', '--state', 'other'])).code).toBe(1);
});
