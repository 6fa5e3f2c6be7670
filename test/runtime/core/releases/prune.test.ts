import { statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { node } from '../../../support/command.ts';
import { place, releaseOf, storeOf } from '../../../support/runtime.ts';
import { strings } from '../../../support/schemas.ts';
import { serve } from '../../../support/server.ts';
import { until } from '../../../support/wait.ts';
import { asGithub, GITHUB_SECRET } from '../../../support/webhooks.ts';
import { below, steadyRequests } from './support.ts';

const input = strings('text');
let release;
let other;
beforeAll(async () => {
  const workflows = {
    echo: {
      input,
      steps: [
        { id: 'review', approval: { message: '${{ input.text }}' } },
        { id: 'note', wait: { event: 'note' } },
      ],
      result: '${{ input.text }}',
    },
    keyed: {
      input,
      steps: [{ id: 'note', lock: '${{ input.text }}', wait: { event: 'note', key: '${{ input.text }}' } }],
    },
    quick: [{ id: 'one', value: 1 }],
    hooked: {
      triggers: [{ webhook: { signature: 'github', secret: '${{ secrets.HUB }}', schema: input } }],
      input,
      steps: [{ id: 'review', if: "input.text == 'waits'", approval: { message: 'Go on?' } }],
    },
    fail: { input, steps: [{ id: 'never', check: "input.text == ''", message: '${{ input.text }}', code: 'bad' }] },
  };
  [release, other] = await Promise.all([releaseOf(workflows), releaseOf({ one: [{ id: 'one', value: 1 }] })]);
});

/** In another process: closing a file of the store here would release this process's locks on it. */
async function filesHolding({ state }, word) {
  const script = `const { readdirSync, readFileSync, statSync } = require('node:fs');
    const files = readdirSync('.', { recursive: true }).filter((file) => statSync(file).isFile());
    console.log(JSON.stringify(files.filter((file) => readFileSync(file).includes(process.argv[1]))));`;
  return (await node(state, ['-e', script, word])).json;
}

test('old payloads are gone from the files of a folder in use, and all else stays', async () => {
  const here = place(release);
  const tenon = await here.open();
  const old = { text: 'OLD-PAYLOAD '.repeat(2000) };
  const done = await tenon.run('echo', old, { key: 'done' });
  await tenon.approve(done.waiting[0].id, { comment: 'OLD-PAYLOAD' });
  await tenon.send('note', done.id, { data: 'OLD-PAYLOAD', id: 'once' });
  const failed = await Promise.all(Array.from({ length: 600 }, () => tenon.run('fail', { text: 'OLD-PAYLOAD' })));
  await tenon.send('note', 'nobody', { data: 'OLD-PAYLOAD' });
  const waiting = await tenon.run('echo', { text: 'STILL-NEEDED' });
  await tenon.send('note', waiting.id, { data: 'early' });

  expect((await here.call('prune')).json).toMatchObject({ runs: 0, events: 0 });
  expect((await here.call('prune', '--older-than', '0s', '--dry-run')).json).toMatchObject({ runs: 601, events: 1 });
  expect(await filesHolding(here, 'OLD-PAYLOAD')).not.toEqual([]);
  expect((await here.call('prune', '--older-than', '0s')).json).toMatchObject({
    runs: 601,
    events: 1,
    rewritten: true,
  });
  expect(await filesHolding(here, 'OLD-PAYLOAD')).toEqual([]);

  const pruned_at = expect.any(String);
  expect(await tenon.get(failed[0].id)).toMatchObject({
    status: 'failed',
    error: { code: 'bad', step: 'never' },
    pruned_at,
  });
  expect(await tenon.run('echo', old, { key: 'done' })).toMatchObject({ id: done.id, output: null, pruned_at });
  await expect(tenon.run('echo', { text: 'new' }, { key: 'done' })).rejects.toThrow('has other input');
  expect((await tenon.send('note', done.id, { id: 'once' })).delivery).toBe('duplicate');
  expect((await here.text('runs', done.id)).stdout).toMatch(/^pruned +\d{4}/m);
  expect(await tenon.approve(waiting.waiting[0].id)).toMatchObject({ output: 'STILL-NEEDED', pruned_at: null });
});

test('beside a server a large store shrinks, and keeps no copy of a row that was moved', async () => {
  const here = place(release);
  const MIB = 2 ** 20;
  const tenon = await here.open();
  await tenon.run('echo', { text: 'k'.repeat(9 * MIB) });
  for (let count = 0; count < 8; count++) await tenon.run('fail', { text: 'OLD-PAYLOAD '.repeat(MIB / 12) });
  // Journals that grow side by side share pages, and SQLite moves their rows from one page to the next.
  const isOld = (n) => n % 3 === 0;
  const texts = Array.from({ length: 1_200 }, (_, n) =>
    (isOld(n) ? 'OLD-PAYLOAD ' : 'KEPT-STUFF- ').repeat(1 + (n % 41)),
  );
  const runs = await Promise.all(texts.map((text) => tenon.run('echo', { text })));
  const shuffled = runs.map((_, n) => (n * 467) % runs.length);
  await Promise.all(shuffled.map((n) => tenon.approve(runs[n].waiting[0].id)));
  await Promise.all(shuffled.filter(isOld).map((n) => tenon.send('note', runs[n].id)));
  await tenon.close();
  const size = () => statSync(join(here.state, 'store.db')).size;
  const before = size();

  const server = await serve(here.cwd, here.bundle);
  onTestFinished(() => server.stop());
  const load = steadyRequests(server.admin, 'quick', 2);
  const beside = await here.call('prune', '--older-than', '0s');
  expect(new Set((await load.stop()).map(({ status }) => status))).toEqual(new Set(['completed']));
  expect(beside).toMatchObject({ json: { rewritten: false }, stderr: '' });
  expect(size()).toBeLessThan(before - 8 * MIB);

  // The server writes to the pages that it had read before they were cleared.
  const kept = runs.filter((_, n) => n % 30 === 1);
  await Promise.all(kept.map(({ id }) => server.admin.post('/api/events?wait=1m', { event: 'note', key: id })));
  expect(await filesHolding(here, 'OLD-PAYLOAD')).toEqual([]);
  await server.stop('SIGTERM');
  expect(storeOf(here).prepare('PRAGMA integrity_check').all()).toEqual([{ integrity_check: 'ok' }]);
  expect((await here.call('runs', kept.at(-1).id)).stdout).toContain('KEPT');
});

test('keys and ids are erased, also from runs that an older prune left them in, and each still counts once', async () => {
  const here = place(release);
  const tenon = await here.open();
  const server = await serve(here.cwd, here.bundle);
  onTestFinished(() => server.stop());
  const start = async () => (await server.admin.post('/api/runs?wait=1m', { workflow: 'quick', id: 'OLD-KEY' })).body;
  const first = await start();
  const keyed = async (text) => {
    const run = await tenon.run('keyed', { text }, { key: text });
    const { delivery } = (await server.admin.post('/api/events', { event: 'note', key: text, id: `${text}!` })).body;
    return { id: run.id, delivery };
  };
  const runs = [await keyed('OLD-KEY-1'), await keyed('OLD-KEY-2')];
  await until(async () => expect(await tenon.runs({ status: 'completed' })).toHaveLength(3));
  storeOf(here).exec(`PRAGMA busy_timeout = 60000;
    UPDATE runs SET pruned_at = 1, input_digest = '' WHERE id = '${runs[1].id}';
    DELETE FROM journal WHERE place >> 32 = (SELECT seq FROM runs WHERE pruned_at = 1)`);

  await here.call('prune', '--older-than', '0s');
  expect(await filesHolding(here, 'OLD-KEY')).toEqual([]);
  expect(await keyed('OLD-KEY-1')).toEqual({ id: runs[0].id, delivery: 'duplicate' });
  expect(await tenon.runs({ key: 'OLD-KEY-2' })).toMatchObject([{ id: runs[1].id, key: null }]);
  expect((await start()).id).toBe(first.id);
});

test('it finishes the work of a prune that was cut off', async () => {
  const here = place(release);
  await (await here.open()).run('fail', { text: 'OLD-PAYLOAD' });
  storeOf(here).exec("UPDATE runs SET pruned_at = 1, ending = replace(ending, 'OLD-PAYLOAD', '')");
  expect((await here.call('prune')).json).toMatchObject({ runs: 0 });
  expect(await filesHolding(here, 'OLD-PAYLOAD')).toEqual([]);
});

test('a delivery is forgotten after 30 days at the soonest, and not while its run goes on', async () => {
  const here = place(release);
  await here.open();
  const server = await serve(here.cwd, here.bundle, { env: { HUB: GITHUB_SECRET } });
  onTestFinished(() => server.stop());
  const deliver = async (text) => (await server.as().post('/hooks/hooked', ...asGithub({ text }))).body.outcome;
  const deliverAll = () => Promise.all(['old', 'waits', 'recent'].map(deliver));
  const age = (days) =>
    storeOf(here).exec(`PRAGMA busy_timeout = 60000; UPDATE receipts SET at = at - ${days} * 86400000`);
  await Promise.all(['old', 'waits'].map(deliver));
  age(2);
  await deliver('recent');
  age(29);

  await here.call('prune', '--older-than', '60d');
  expect(await deliverAll()).toEqual(['duplicate', 'duplicate', 'duplicate']);
  await here.call('prune', '--older-than', '0s');
  expect(await deliverAll()).toEqual(['started', 'duplicate', 'duplicate']);
});

test('the plan of a collected release goes with the last of its runs', async () => {
  const here = place(release);
  const run = (await here.call('run', 'fail', '--input', '{"text":"x"}')).json;
  await here.call('deploy', other);
  expect(below(here, 'plans')).toEqual([run.release]);
  expect((await here.text('prune', '--older-than', '30')).code).toBe(2);
  await here.call('prune', '--older-than', '0s');
  expect(below(here, 'plans')).toEqual([]);
  expect((await here.call('runs')).json).toMatchObject([{ id: run.id, error: { code: 'bad' } }]);
});
