import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import initSqlJs from 'sql.js';
import { expect, onTestFinished, test } from 'vitest';
import { folder, ROOT, tenon } from '../../../support/command.ts';
import { modelServer } from '../../../support/model-server.ts';
import { hashesBelow, lockAndBuild } from '../../../support/release.ts';
import { until } from '../../../support/wait.ts';
import { idOf, resealed } from './support.ts';

const FIXTURE = join(ROOT, 'test/fixtures/state');
const { Database } = await initSqlJs();
const read = (file) => readFileSync(join(FIXTURE, file), 'utf8');
const load = (sql) => new Database().run(sql).export();

/** The stored store and snapshot. The bundle is too large to keep, so it is built again, which changes the release's id. */
async function restore(more = '') {
  const [source, cwd] = [folder(), folder()];
  cpSync(join(FIXTURE, 'catalog'), source, { recursive: true });
  await lockAndBuild(source);
  const release = resealed(join(source, 'dist'), 'tenon.db', (file) => writeFileSync(file, load(read('snapshot.sql'))));
  const id = idOf(release);
  cpSync(release, join(cwd, '.tenon/releases', id), { recursive: true });
  const renaming = `UPDATE runs SET release = '${id}'; UPDATE deployments SET release = '${id}';`;
  writeFileSync(join(cwd, '.tenon/store.db'), load(read('store.sql') + renaming + more));
  return { cwd, release };
}

// If this fails, users' waiting runs would too. scripts/make-state-fixture.ts says when the fixture may be remade.
test('the waiting runs of a stored state folder go on, and repeat nothing', async () => {
  const { cwd } = await restore();
  const model = await modelServer();
  onTestFinished(() => model.close());
  const requests = model.script('Noted.');
  const call = async (...args) => (await tenon(cwd, [...args, '--json'], { env: { MODEL_URL: model.url } })).json;
  const byName = async () => Object.fromEntries((await call('runs')).map((run) => [run.name, run]));

  const stored = await byName();
  expect(stored).toMatchObject({
    approval: { waiting: [{ kind: 'approval' }] },
    lock: { waiting: [{ kind: 'lock', holder: stored.approval.id }] },
    event: { waiting: [{ kind: 'event' }] },
    sleep: { waiting: [{ kind: 'sleep' }] },
    agent: { waiting: [{ kind: 'approval', policy: 'second_look', input: { text: 'by the agent' } }] },
  });
  await call('approve', stored.approval.waiting[0].id, '--data', '{"amount":5}');
  await call('send', 'paid', 'order-1', '--data', '7');
  await call('approve', stored.agent.waiting[0].id);
  await until(async () => expect((await call('resume', stored.sleep.id)).status).toBe('completed'));

  const pauses = {
    approval: { data: { amount: 5 } },
    lock: 'had the desk',
    event: { data: 7 },
    sleep: null,
    agent: 'Noted.',
  };
  const ended = await byName();
  for (const [name, pause] of Object.entries(pauses)) {
    expect(ended[name]).toMatchObject({ status: 'completed', output: { before: `before ${name}`, pause } });
  }
  const notes = readFileSync(join(cwd, 'notes'), 'utf8').trim().split('\n');
  expect(notes.sort()).toEqual([...Object.keys(pauses).map((name) => `after ${name}`), 'by the agent'].sort());
  expect(requests).toHaveLength(1);
  expect(await call('prune', '--older-than', '0s')).toMatchObject({ runs: 5 });
});

test('no command touches a store in a newer format', async () => {
  const { cwd, release } = await restore('PRAGMA user_version = 999');
  const before = hashesBelow(cwd);
  const commands = [
    ['deploy', release],
    ['deploy', release, '--dry-run'],
    ['releases'],
    ['prune'],
    ['serve', '--port', '0'],
    ['token', 'list'],
  ];
  for (const args of commands) {
    expect(await tenon(cwd, args)).toMatchObject({ code: 2, stderr: expect.stringContaining('has format 999') });
  }
  expect(hashesBelow(cwd)).toEqual(before);
});
