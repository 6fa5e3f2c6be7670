import { appendFileSync, cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { folder, tenon, write } from '../../../support/command.ts';
import { act, catalogOf, place, releaseOf, tool } from '../../../support/runtime.ts';
import { serve } from '../../../support/server.ts';
import { until } from '../../../support/wait.ts';
import { below, idOf, resealed, steadyRequests, versioned } from './support.ts';

const ENVIRONMENTS = { vars: { site: 'test' }, environments: { live: { site: 'live' } } };
const NAP = [{ id: 'nap', wait: { event: 'never' }, timeout: '2s', fallback: act('awake') }];
let one;
let two;
beforeAll(async () => {
  const site = [{ id: 'site', value: '${{ vars.site }}' }];
  [one, two] = await Promise.all([
    releaseOf(
      { ...versioned('one'), site, nap: NAP, held: [{ id: 'a', ...act('a', {}, 'put') }] },
      { 'tenon.yaml': ENVIRONMENTS },
    ),
    releaseOf(
      { ...versioned('two'), site, nap: NAP },
      { 'tenon.yaml': { ...ENVIRONMENTS, vars: { site: 'other' } }, 'tools/pay.yaml': tool({ secrets: ['PAY_KEY'] }) },
    ),
  ]);
});

async function served(here, options?) {
  const server = await serve(here.cwd, here.bundle, options);
  onTestFinished(() => server.stop());
  return server;
}

test('deploys and rollbacks drop no request, and a waiting run ends on its own release', async () => {
  const here = place(one);
  const { admin } = await served(here);
  const waiting = await admin.run('slow');
  const load = steadyRequests(admin, 'quick');
  for (const [release, name] of [
    [two, 'two'],
    [one, 'one'],
    [two, 'two'],
  ]) {
    expect((await here.call('deploy', release)).json).toMatchObject({ changed: true, release: idOf(release) });
    expect(await admin.run('quick')).toMatchObject({ release: idOf(release), output: { name } });
  }
  const replies = await load.stop();
  expect(new Set(replies.map(({ status }) => status))).toEqual(new Set(['completed']));
  expect(new Set(replies.map(({ release, output }) => `${release} ${output.name}`))).toEqual(
    new Set([`${idOf(one)} one`, `${idOf(two)} two`]),
  );
  expect((await here.call('releases')).json).toMatchObject([
    { number: 4, release: idOf(two), active: true, actor: 'admin', via: 'deploy', unfinished_runs: 0 },
    { release: idOf(one), active: false, unfinished_runs: 1 },
    { release: idOf(two), active: false },
    { release: idOf(one), via: 'serve', unfinished_runs: 0 },
  ]);

  const ended = await admin.post(`/api/waits/${waiting.waiting[0].id}/approve?wait=1m`, {});
  expect(ended.body).toMatchObject({ status: 'completed', release: idOf(one), output: { name: 'one' } });
  await until(() => expect(below(here, 'releases')).toEqual([idOf(two)]));
  expect(below(here, `plans/${idOf(one)}`)).toEqual(['manifest.json', 'tenon.db']);
  const { timeline } = (await here.call('runs', waiting.id)).json;
  expect(timeline).toContainEqual(expect.objectContaining({ step: 'say', result: { name: 'one', pad: '' } }));
  // The plan that was left is no obstacle to bringing the release back.
  await here.call('deploy', one);
  expect((await admin.run('quick')).output.name).toBe('one');
});

test('a corrupt or invalid release is refused, and the old one goes on serving', async () => {
  const here = place(one);
  const { admin } = await served(here);
  await here.open();
  const { DatabaseSync } = globalThis[Symbol.for('tenon.sqlite')];
  const edit = (sql) => (file) => {
    const database = new DatabaseSync(file);
    database.exec(sql);
    database.close();
  };
  const altered = folder();
  cpSync(two, altered, { recursive: true });
  appendFileSync(join(altered, 'runtime.mjs'), ' ');
  const cases = [
    [[folder()], 'has no manifest.json'],
    [[altered], 'runtime.mjs does not have the hash'],
    [[resealed(two, 'tenon.db', (file) => writeFileSync(file, 'text'.repeat(99)))], 'not a database'],
    [[resealed(two, 'tenon.db', edit('UPDATE snapshot SET format = 2'))], 'has format 2'],
    [[resealed(two, 'tenon.db', edit("UPDATE workflow_steps SET details = '{'"))], 'cannot be used'],
    [[resealed(two, 'runtime.mjs', (file) => writeFileSync(file, 'let {'))], 'its runtime.mjs failed'],
    [[two, '--env', 'lvie'], 'There is no environment "lvie"'],
  ];
  for (const [args, cause] of cases) {
    expect(await here.text('deploy', ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  }
  expect((await admin.run('quick')).output.name).toBe('one');
  expect((await here.call('releases')).json).toHaveLength(1);
  await until(() => expect(below(here, 'releases')).toEqual([idOf(one)]));
});

test('a dry run lists changes, missing secrets and the runs that stay, and changes nothing', async () => {
  const here = place(one);
  expect((await here.call('deploy', '--dry-run')).json.changes).toContainEqual({
    kind: 'tool',
    name: 'put',
    action: 'added',
  });
  expect(existsSync(here.state)).toBe(false);
  await here.call('deploy', '--env', 'live');
  const { id } = (await here.call('run', 'slow')).json;
  const before = readFileSync(join(here.state, 'store.db'));

  expect((await here.call('deploy', two, '--dry-run')).json).toEqual({
    dry_run: true,
    changed: true,
    release: idOf(two),
    commit: null,
    environment: 'live',
    previous: idOf(one),
    changes: [
      { kind: 'tool', name: 'pay', action: 'added' },
      { kind: 'workflow', name: 'held', action: 'removed' },
      { kind: 'workflow', name: 'quick', action: 'changed' },
      { kind: 'workflow', name: 'slow', action: 'changed' },
      { kind: 'setting', name: 'vars', action: 'changed' },
    ],
    missing_secrets: ['PAY_KEY'],
    staying: [{ release: idOf(one), count: 1, runs: [{ id, name: 'slow', status: 'waiting' }] }],
  });
  expect((await here.text('deploy', two, '--dry-run')).stdout).toMatch(
    /^Would activate .*removed +workflow +held.*PAY_KEY.*1 run stays/s,
  );
  expect(readFileSync(join(here.state, 'store.db')).equals(before)).toBe(true);
  expect(below(here, 'releases')).toEqual([idOf(one)]);
});

test('the environment lasts until another is named, and deploying the same again records nothing', async () => {
  const here = place(one);
  const { admin } = await served(here, { args: ['--env', 'live'] });
  await here.call('deploy', two);
  expect(await admin.run('site')).toMatchObject({ release: idOf(two), environment: 'live', output: 'live' });
  expect((await here.call('deploy', two)).json.changed).toBe(false);
  await here.call('deploy', two, '--no-env');
  expect(await admin.run('site')).toMatchObject({ environment: null, output: 'other' });
  expect((await here.call('releases')).json).toHaveLength(3);
});

test('a server takes up the runs that are due or whose process died, on their own release', async () => {
  const here = place(one);
  const sleeper = (await here.call('run', 'nap')).json;
  const { admin } = await served({ ...here, bundle: join(two, 'runtime.mjs') });
  here.set('hold-a');
  const doomed = here.launch('run', 'held');
  await until(() => expect(here.names()).toContain('a'));
  await doomed.stop();
  here.clear('hold-a');
  await until(() => expect(here.names().sort()).toEqual(['a', 'a', 'awake']));
  await until(async () => expect((await admin.get(`/api/runs/${sleeper.id}`)).body.status).toBe('completed'));
  await admin.run('quick');
  await until(() => expect(below(here, 'releases')).toEqual([idOf(two)]));
  expect(below(here, 'holds')).toEqual([]);
});

test('a release that a living process may start a run on is not collected', async () => {
  const here = place(one);
  const library = await here.open();
  await here.call('deploy', two);
  expect(below(here, 'releases')).toEqual([idOf(one), idOf(two)].sort());
  expect((await library.run('site')).output).toBe('test');
});

test('processes that start runs while others collect their release lose none', async () => {
  const here = place(one);
  const url = (release) => JSON.stringify(join(release, 'runtime.mjs'));
  const results = await here.race(
    2,
    `await tenon.close();
     const { open } = await import([${url(one)}, ${url(two)}][me]);
     const names = new Set();
     for (let round = 0; round < 15; round++) {
       const own = await open();
       names.add((await own.run('quick')).output?.name);
       await own.close();
     }
     return [...names];`,
  );
  expect(results).toEqual([['one'], ['two']]);
});

test('`tenon run` leaves behind no release that nothing needs, and `tenon deploy` takes the working tree', async () => {
  const root = catalogOf({});
  const here = { state: join(root, '.tenon') };
  await tenon(root, ['lock']);
  const runs = [];
  for (const value of [1, 2]) {
    write(root, { 'workflows/count.yaml': { steps: [{ id: 'count', value }] } });
    runs.push((await tenon(root, ['run', 'count', '--json'])).json);
  }
  expect(below(here, 'releases')).toEqual([runs[1].release]);
  expect((await tenon(root, ['record', runs[0].id, '--dry-run'])).code).toBe(0);
  expect((await tenon(root, ['deploy', '--json'])).json.release).toBe(runs[1].release);
});
