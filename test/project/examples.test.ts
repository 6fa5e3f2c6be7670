import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import jpeg from 'jpeg-js';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import deployCommit from '../../tools/bugs/deploy_commit.ts';
import assessPhoto from '../../tools/photos/assess_photo.ts';
import { folder, node, ROOT, tenon } from '../support/command.ts';
import { ADMIN, serve } from '../support/server.ts';
import { asGithub, asStandard, GITHUB_SECRET, STANDARD_SECRET } from '../support/webhooks.ts';

const SECRETS = { GITHUB_HOOK_SECRET: GITHUB_SECRET, CI_HOOK_SECRET: STANDARD_SECRET };
const cwd = folder();
let server;
beforeAll(async () => {
  const release = join(folder(), 'release');
  expect(await tenon(ROOT, ['build', '--out', release])).toMatchObject({ code: 0 });
  const env = { ...SECRETS, TENON_TOKEN: ADMIN, WORK_DIR: '', RENDER_DIR: '' };
  server = await serve(cwd, join(release, 'runtime.mjs'), { env });
});
afterAll(() => server?.stop());

const settled = async (id) => (await server.admin.get(`/api/runs/${id}?wait=1m`)).body;
const read = (path) => readFileSync(join(cwd, path));
const sample = (name) => readFileSync(join(ROOT, `examples/photos/${name}.jpg`), 'base64');

test('a bug is rejected, fails its build, regresses and is closed', async () => {
  const [bug, repository] = ['acme/shop/bug-12', { full_name: 'acme/shop' }];
  const reviewer = await server.user('rita', '--role', 'reviewer');
  const post = async (sent) => (await server.as().post('/hooks/fix_bug', ...sent)).body;
  const script = async (event, body) =>
    (await node(ROOT, ['examples/hook.mjs', server.url, event, JSON.stringify(body)], { env: SECRETS })).json;
  const issue = { number: 12, title: 'Checkout crashes', body: null, labels: [{ name: 'bug' }] };
  const { run } = await script('issues', { action: 'opened', repository, issue });
  expect(await post(asGithub({ action: 'labeled', repository, issue }))).toEqual({ outcome: 'duplicate', run });
  const question = { action: 'opened', repository, issue: { ...issue, number: 13, labels: [] } };
  expect((await post(asGithub(question))).outcome).toBe('ignored');

  const result = (type, commit, passed) => post(asStandard({ type, bug, commit, passed }));
  async function propose(sha, decision = 'approve') {
    const pull_request = { head: { ref: 'bug-12', sha } };
    await post(asGithub({ action: 'synchronize', repository, pull_request }, { event: 'pull_request' }));
    const [wait] = (await settled(run)).waiting;
    expect(wait.message).toBe(`Ship ${sha} for the major bug ${bug}?`);
    expect((await reviewer.post(`/api/waits/${wait.id}/${decision}`)).status).toBeLessThan(300);
  }
  await propose('aaaaaaa', 'reject');
  await propose('bbbbbbb');
  await result('build', 'aaaaaaa', true);
  await result('build', 'bbbbbbb', false);
  await result('build', 'ccccccc', true);
  await propose('ccccccc');
  await result('regression', 'ccccccc', false);
  await propose('ddddddd');
  await result('build', 'ddddddd', true);
  await script('ci', { type: 'regression', bug, commit: 'ddddddd', passed: true });

  const { key, output } = await settled(run);
  expect({ key, ...output }).toMatchObject({ key: bug, severity: 'major', reopened: 3 });
  expect(JSON.parse(read(output.work_item)).map(({ status, note }) => `${status} ${note}`)).toEqual([
    'open major: Checkout crashes',
    'reopened aaaaaaa failed its review',
    'reopened bbbbbbb failed its build',
    'deployed ccccccc is version 1',
    'reopened ccccccc failed its regression',
    'deployed ddddddd is version 2',
    'closed Fixed by ddddddd',
  ]);
});

test('a deploy that is repeated keeps its version', async () => {
  vi.stubEnv('WORK_DIR', folder());
  onTestFinished(() => vi.unstubAllEnvs());
  const versions = [];
  for (const idempotencyKey of ['a', 'b', 'a', 'c'])
    versions.push((await deployCommit({ commit: 'aaaaaaa' }, { idempotencyKey })).version);
  expect(versions).toEqual([1, 2, 1, 3]);
});

test('a room is rendered from the first good photo, which is asked for at most three times', async () => {
  async function offer(...better) {
    let run = await server.admin.run('render_room', { photo: sample('room-dark'), style: 'mono' });
    const asked = [];
    for (const data of better) {
      asked.push(run.waiting[0].message);
      await server.admin.post('/api/events', { event: 'better_photo', key: run.id, data });
      run = await settled(run.id);
    }
    return { ...run, asked };
  }
  const good = await offer('no photo', sample('room'));
  expect(good.asked).toEqual([expect.stringMatching(/1 of 3.*dark/), expect.stringMatching(/2 of 3.*JPEG/)]);
  const { width, data } = jpeg.decode(read(good.output.rendering));
  const pane = 4 * (100 * width + 100);
  expect(width).toBe(640);
  // The window, which was blue, is a light grey.
  for (const channel of data.subarray(pane, pane + 3)) expect(Math.abs(channel - 165)).toBeLessThan(5);

  const poor = await offer(...Array(3).fill(sample('room-dark')));
  expect(poor).toMatchObject({ status: 'completed', output: { rendering: null } });
});

test.each([
  ['small', 100, (x) => (x % 20 < 10 ? 40 : 220)],
  ['blurred', 480, (x) => 130 + 90 * Math.sin(x / 30)],
  ['washed out', 480, (x) => (x % 40 < 1 ? 100 : 255)],
])('a photo that is %s is told so', (fault, side, lightOf) => {
  const data = Uint8Array.from({ length: 4 * side * side }, (_, at) => lightOf((at >> 2) % side));
  const { confidence, advice } = assessPhoto({
    photo: jpeg.encode({ width: side, height: side, data }, 90).data.toString('base64'),
  });
  expect(advice).toContain(fault);
  expect(confidence).toBeLessThan(0.5);
});
