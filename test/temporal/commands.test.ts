import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { folder, TENON, tenonProcess } from '../support/command.ts';
import { place, releaseOf, step } from '../support/runtime.ts';
import { strings } from '../support/schemas.ts';
import { ADMIN, serve } from '../support/server.ts';
import { asGithub, GITHUB_SECRET } from '../support/webhooks.ts';
import { soon } from './soon.ts';
import { ADDRESS, call, deploy, openClient, startWorker, text, useNewNamespace } from './support.ts';

const SECRET = 'the-key-to-the-vault';
const PRIVATE = { ...strings('email'), properties: { email: { type: 'string', 'x-sensitive': true } } };
const webhook = { signature: 'github', secret: '${{ secrets.HUB }}', schema: strings('id') };
const WORKFLOWS = {
  order: {
    input: PRIVATE,
    steps: [
      step('reserve', { undo: { tool: 'write', with: { name: 'release' } } }),
      { id: 'ok', approval: { message: 'Ship to ${{ input.email }}?' } },
      { id: 'paid', wait: { event: 'paid' } },
    ],
    result: '${{ input.email }}',
  },
  leaky: [
    { id: 'tell', tool: 'vault', with: { fail: false } },
    { id: 'shout', tool: 'vault', with: { fail: true } },
  ],
  locked: [{ id: 'ok', lock: 'door', approval: { message: 'Go?' } }],
  hooked: {
    triggers: [
      {
        webhook,
        if: "event.headers['x-github-event'] == 'issues'",
        key: "${{ event.headers['x-github-delivery'] ?? '' }}",
      },
      { webhook, send: 'closed', key: '${{ event.body.id }}' },
    ],
    steps: [{ id: 'closed', wait: { event: 'closed', key: 'seven' } }],
  },
};
const FILES = {
  'tools/vault.yaml': { handler: './vault.js', secrets: ['VAULT'] },
  'tools/vault.js': `export default ({ fail }, { secrets }) => {
    if (fail) throw new Error('No access with ' + secrets.VAULT);
    return secrets.VAULT;
  };`,
};
const INPUT = ['--input', '{"email":"ada@example.com"}'];

let release, worker, client;
beforeAll(async () => {
  [release] = await Promise.all([releaseOf(WORKFLOWS, FILES), useNewNamespace()]);
  expect((await text('run', 'order')).stderr).toContain('No release is active on Temporal.');
  worker = await startWorker(release, { env: { VAULT: SECRET } });
  client = await openClient();
});
afterAll(() => Promise.all([worker?.stop(), client?.connection.close()]));

const handleOf = ({ id }) => client.workflow.getHandle(`tenon/run/${id}`);

test('the commands print what they print on a state folder', { timeout: 300_000 }, async () => {
  async function session(command) {
    const replies = [await command('run', 'order', ...INPUT, '--key', 'k')];
    const { id, waiting } = replies[0].json;
    for (const args of [
      ['approve', waiting[0].id, '--comment', 'Fine.'],
      ['reject', waiting[0].id],
      ['send', 'paid', id, '--data', '5'],
      ['cancel', id],
      ['runs', id.slice(0, 8)],
      ['runs', '--key', 'k'],
      ['runs', 'abc'],
    ]) {
      replies.push(await command(...args));
    }
    const plain = (printed) => printed.replaceAll(id, 'RUN').replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, 'TIME');
    return replies.map(({ code, stdout, stderr }) => ({ code, stdout: plain(stdout), stderr: plain(stderr) }));
  }
  const [embedded, onTemporal] = await Promise.all([session(place(release).call), session(call)]);
  expect(onTemporal).toEqual(embedded);
  expect(onTemporal.map(({ code }) => code)).toEqual([3, 3, 2, 0, 2, 0, 0, 2]);
  expect(onTemporal[5].stdout).not.toContain('ada@example.com');
});

test('a wait says how to go on, and a cancellation in Temporal undoes', async () => {
  const { stdout } = await text('run', 'order', ...INPUT);
  const [, id] = new RegExp(`tenon approve (\\w+)\\.2 --temporal ${ADDRESS}`).exec(stdout);
  await handleOf({ id }).cancel();
  await expect(handleOf({ id }).result()).rejects.toThrow();
  const { status, timeline } = (await call('runs', id)).json;
  expect(status).toBe('cancelled');
  expect(timeline).toContainEqual(expect.objectContaining({ type: 'completed', step: 'reserve.undo' }));
});

test('activities have the names of their steps, and no secret is in the history', async () => {
  const run = (await call('run', 'leaky')).json;
  expect(run.error.message).toMatch(/^No access with /);
  const { events } = await handleOf(run).fetchHistory();
  const scheduled = events.flatMap((event) => event.activityTaskScheduledEventAttributes ?? []);
  expect(scheduled.map(({ activityType, retryPolicy }) => [activityType.name, retryPolicy.maximumAttempts])).toEqual([
    ['tell', 1],
    ['shout', 1],
  ]);
  const textsOf = (value) =>
    value instanceof Uint8Array
      ? Buffer.from(value).toString()
      : Object(value) === value
        ? Object.values(value).flatMap(textsOf)
        : String(value);
  const all = textsOf(events).join('\n');
  expect(all).toContain('No access with ');
  expect(all).not.toContain(SECRET);
  // An error's message may be sensitive.
  expect(worker.output.stderr).not.toContain('No access');
});

test('a run that is terminated has failed, and its lock goes to the next', async () => {
  const [holder, next] = [(await call('run', 'locked')).json, (await call('run', 'locked')).json];
  await handleOf(holder).terminate();
  expect((await call('runs', holder.id)).json).toMatchObject({ status: 'failed', error: { code: 'terminated' } });
  expect((await call('resume', next.id)).json.waiting).toMatchObject([{ kind: 'approval' }]);
});

test('a wrong address or namespace is named', async () => {
  const runs = (address, env) => tenonProcess(folder(), ['runs', '--temporal', address], { env });
  expect(await runs('')).toMatchObject({ code: 2, stderr: expect.stringContaining('is empty') });
  expect((await runs(ADDRESS, { TEMPORAL_NAMESPACE: 'nowhere' })).stderr).toContain('namespace nowhere');
});

describe('a server', () => {
  let server;
  beforeAll(async () => {
    server = await serve(folder(), TENON, {
      args: ['--temporal', ADDRESS],
      env: { TENON_TOKEN: ADMIN, HUB: GITHUB_SECRET },
    });
  });
  afterAll(() => server?.stop());

  test('has runs, waits, streams, pages, masks and statistics', async () => {
    const [ada, bo] = await Promise.all([server.user('ada'), server.user('bo')]);
    await ada.run('leaky');
    const run = await ada.run('order', { email: 'ada@example.com' });
    expect(run.waiting[0].message).toBe('[sensitive]');
    const stream = await bo.stream(`/api/runs/${run.id}/events`);
    await soon(async () =>
      expect((await bo.get('/api/waits?limit=1')).body).toMatchObject([{ message: 'Ship to ada@example.com?' }]),
    );
    expect((await ada.post(`/api/waits/${run.waiting[0].id}/approve`, {})).status).toBe(403);
    expect((await bo.post(`/api/waits/${run.waiting[0].id}/approve?wait=1m`, {})).body.waiting).toMatchObject([
      { kind: 'event' },
    ]);
    await server.admin.post('/api/events?wait=1m', { event: 'paid', key: run.id });
    const events = await stream.ended;
    expect(events.slice(0, -1).map(({ data }) => data)).toEqual((await bo.get(`/api/runs/${run.id}/timeline`)).body);
    expect(events.at(-1)).toMatchObject({ event: 'end', data: { status: 'completed', output: '[sensitive]' } });
    expect((await ada.get(`/api/runs/${run.id}`)).body.output).toBe('ada@example.com');

    const all = (await bo.get('/api/runs')).body.map(({ id }) => id);
    expect(all[0]).toBe(run.id);
    expect((await bo.get(`/api/runs?limit=1&before=${run.id}`)).body.map(({ id }) => id)).toEqual([all[1]]);
    expect((await bo.get('/api/stats')).body.runs).toBe(all.length);
    const { steps } = (await bo.get('/api/stats?name=order')).body.workflows[0];
    const asked = steps.find(({ kind }) => kind === 'approval');
    expect([asked.releases, asked.time_without_people.total]).toEqual([[run.release], 0]);
    expect(asked.time.total).toBeGreaterThan(0);
    expect((await bo.get(`/api/definitions/workflow/order?release=${run.release}`)).status).toBe(200);
    expect((await bo.get(`/api/definitions?release=${'0'.repeat(64)}`)).status).toBe(404);
    expect((await bo.get('/api/releases')).body).toMatchObject([{ release: run.release, via: 'worker', active: true }]);
  });

  test('counts a webhook once, whatever its unsigned headers say', async () => {
    const post = async (body, event) => (await server.as().post('/hooks/hooked', ...asGithub(body, { event }))).body;
    const { outcome, run } = await post({ id: 'one' }, 'issues');
    expect(outcome).toBe('started');
    expect(await post({ id: 'one' }, 'issues')).toEqual({ outcome: 'duplicate', run });
    expect(await post({ id: 'one' }, 'other')).toEqual({ outcome: 'duplicate', run });
    await server.admin.get(`/api/runs/${run}?wait=1m`);
    expect(await post({ id: 'seven' }, 'other')).toEqual({ outcome: 'delivered', run });
    expect(await post({ id: 'seven' }, 'other')).toEqual({ outcome: 'duplicate', run });
  });

  test('offers the workflows over MCP', async () => {
    const request = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'locked', arguments: {} } };
    const headers = {
      authorization: `Bearer ${ADMIN}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    };
    const reply = await fetch(`${server.url}/mcp`, { method: 'POST', headers, body: JSON.stringify(request) });
    expect(await reply.text()).toContain('waiting');
  });

  test('follows a release that is deployed meanwhile', async () => {
    const deployed = await deploy(await releaseOf({ other: [{ id: 'a', value: 1 }] }));
    expect((await server.as().get('/healthz')).body.release).toBe(deployed.release);
    expect((await server.admin.run('other')).output).toBe(1);
    const activated = `Activated release ${deployed.release.slice(0, 12)}.\n`;
    await soon(() => expect(server.output.stderr).toBe(activated));
    expect(await server.stop('SIGTERM')).toMatchObject({ code: 0, stderr: `${activated}Stopping.\n` });
  });
});
