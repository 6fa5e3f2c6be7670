import { once } from 'node:events';
import { renameSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { steadyRequests, versioned } from '../../runtime/core/releases/support.ts';
import { folder, git, TENON, tenon, write } from '../../support/command.ts';
import { act, catalogOf } from '../../support/runtime.ts';
import { ADMIN, serve } from '../../support/server.ts';
import { until } from '../../support/wait.ts';

const filesOf = (version) =>
  Object.fromEntries(Object.entries(versioned(version)).map(([name, steps]) => [`workflows/${name}.yaml`, { steps }]));
const BROKEN = { 'workflows/quick.yaml': 'steps:\n  - id: say\n    tool: raed\n' };

/** A bare repository, a clone to work in and a clone to serve from. */
async function repositories() {
  const [work, parent] = [catalogOf(versioned('one')), folder()];
  const [bare, host] = [join(parent, 'origin.git'), join(parent, 'host')];
  await tenon(work, ['lock']);
  git(parent, 'init', '--bare', bare);
  git(work, 'init');
  git(work, 'remote', 'add', 'origin', bare);
  const push = (...flags) => {
    git(work, 'push', ...flags, 'origin', 'main');
    return git(work, 'rev-parse', 'HEAD');
  };
  const commit = (files) => {
    git(write(work, files), 'add', '-A');
    git(work, 'commit', '-m', 'Change');
  };
  commit({});
  const first = push();
  git(parent, 'clone', bare, host);
  return { work, bare, host, first, push, commit };
}

async function served(cwd, args, env) {
  const server = await serve(cwd, TENON, { args, env });
  onTestFinished(() => server.stop());
  const health = async () => (await server.as().get('/healthz')).body;
  const reaches = (wanted) => until(async () => expect(await health()).toMatchObject(wanted));
  const refused = async () => (await server.admin.get('/api/releases/refused')).body;
  return { ...server, health, reaches, refused };
}
const following = (host) => served(host, ['--follow', 'main', '--interval', '200ms']);

test('follows a merge, a bad commit and a revert under steady requests, and drops none', async () => {
  const { work, host, first, push, commit } = await repositories();
  const { admin, as, user, health, reaches, refused, stop } = await following(host);
  const { release } = await health();
  const waiting = await admin.run('slow');
  const load = steadyRequests(admin, 'quick', 2);
  const says = async () => (await admin.run('quick')).output.name;

  git(work, 'switch', '-c', 'feature');
  commit(filesOf('two'));
  git(work, 'switch', 'main');
  git(work, 'merge', '--no-ff', 'feature', '-m', 'Merge');
  const merge = push();
  await reaches({ commit: merge });
  expect(await says()).toBe('two');

  commit(BROKEN);
  const bad = push();
  const finding = { code: expect.any(String), file: 'workflows/quick.yaml', line: 3 };
  await reaches({ status: 'ok', commit: merge, follow: { tip: bad, refused: { commit: bad } } });
  expect((await health()).follow.refused).toEqual({ commit: bad });
  expect(await refused()).toMatchObject({ commit: bad, findings: [finding] });
  expect((await as().get('/api/releases/refused')).status).toBe(401);
  expect((await (await user('ci', '--can', 'send')).get('/api/releases/refused')).status).toBe(403);
  expect(await says()).toBe('two');
  const ended = await admin.post(`/api/waits/${waiting.waiting[0].id}/approve?wait=1m`, {});
  expect(ended.body).toMatchObject({ status: 'completed', release, commit: first, output: { name: 'one' } });

  git(work, 'revert', '--no-commit', bad);
  git(work, 'revert', '--no-commit', '-m', '1', merge);
  commit({});
  const revert = push();
  await reaches({ release, commit: revert, follow: { refused: null } });
  expect(await refused()).toBeNull();
  expect(await says()).toBe('one');

  const replies = await load.stop();
  expect(new Set(replies.map(({ status }) => status))).toEqual(new Set(['completed']));
  const seen = new Set(replies.map((run) => `${run.commit} ${run.output.name}`));
  expect([`${first} one`, `${merge} two`, `${revert} one`]).toEqual(expect.arrayContaining([...seen]));
  expect(seen).toContain(`${merge} two`);
  const history = (await tenon(host, ['releases', '--json'])).json;
  expect(history).toMatchObject([revert, merge, first].map((each) => ({ commit: each, via: 'follow' })));
  expect(git(host, 'rev-parse', 'HEAD', 'origin/main')).toBe(`${first}\n${first}`);
  expect((await stop('SIGTERM')).code).toBe(0);
}, 240_000);

test('a failing test, a lost remote, a force-push and a restart', async () => {
  const { work, bare, host, first, push, commit } = await repositories();
  const server = await following(host);
  const tests = (name) => ({
    'workflows/quick.test.yaml': [
      { name: 'calls the real tool', expect: { output: { name: 'one' } } },
      { name: 'is mocked', mocks: { say: { output: { name: 'one' } } }, expect: { output: { name } } },
    ],
  });
  commit(tests('other'));
  const findings = [{ code: 'test-failed', message: expect.stringContaining('is mocked') }];
  await server.reaches({ commit: first, follow: { refused: { commit: push() } } });
  expect(await server.refused()).toMatchObject({ findings });

  git(work, 'reset', '--hard', first);
  commit(tests('one'));
  const rewritten = push('--force');
  await server.reaches({ commit: rewritten, follow: { refused: null } });

  git(work, 'rm', 'tenon.yaml');
  commit({});
  await server.reaches({ commit: rewritten, follow: { refused: { commit: push() } } });
  expect(await server.refused()).toMatchObject({ message: 'The catalog has no tenon.yaml.', findings: [] });
  git(work, 'reset', '--hard', rewritten);
  push('--force');
  await server.reaches({ follow: { refused: null } });

  const byHand = (await tenon(write(host, filesOf('hotfix')), ['deploy', '--json'])).json;
  renameSync(bare, `${bare}.away`);
  await server.reaches({ follow: { error: expect.stringContaining('Cannot fetch main') } });
  await server.stop();
  const restarted = await following(host);
  expect((await restarted.admin.run('quick')).output.name).toBe('hotfix');
  renameSync(`${bare}.away`, bare);
  await restarted.reaches({ release: byHand.release, follow: { error: null, tip: rewritten } });
  commit({ 'notes.txt': '' });
  await restarted.reaches({ commit: push() });
}, 240_000);

test("runs the tests that call a real tool, with none of the server's secrets", async () => {
  const { host, work, push, commit } = await repositories();
  const deliver = async (files) => {
    await tenon(write(work, files), ['lock']);
    commit({});
    return push();
  };
  const echo = createServer((request, response) => response.end(JSON.stringify(request.url)));
  await once(echo.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => echo.close());
  const rate = (value) =>
    `export default () => [${value}, process.env.DECLARED ?? null, process.env.UNDECLARED ?? null];`;
  const ping = (key) => ({ effect: 'read', http: { url: '${{ env.API }}/ping', query: { key } } });
  const good = await deliver({
    'tools/rate.yaml': { effect: 'read', handler: './rate.mjs' },
    'tools/rate.mjs': rate(2),
    'tools/rate.test.yaml': [{ name: 'is two', expect: { output: [2, null, null] } }],
    'tools/ping.yaml': ping('none'),
    'tools/ping.test.yaml': [{ name: 'answers' }],
    'tools/vault.yaml': ping('${{ secrets.DECLARED }}'),
  });
  const requests = [];
  echo.on('request', ({ url }) => requests.push(url));
  const env = {
    TENON_TOKEN: ADMIN,
    API: `http://127.0.0.1:${echo.address().port}`,
    DECLARED: 'hunter2',
    UNDECLARED: 'hunter3',
  };
  const server = await served(host, ['--follow', 'main', '--interval', '200ms'], env);
  expect(await server.health()).toMatchObject({ commit: good });
  const refusalOf = async (files) => {
    await server.reaches({ commit: good, follow: { refused: { commit: await deliver(files) } } });
    const { message, findings } = await server.refused();
    return [message, ...findings.map((finding) => finding.message)].join('\n');
  };

  expect(await refusalOf({ 'tools/rate.mjs': rate(3) })).toMatch(/^1 test failed.*\nis two: /);
  const needsSecret = { 'tools/rate.mjs': rate(2), 'tools/vault.test.yaml': [{ name: 'opens' }] };
  expect(await refusalOf(needsSecret)).toMatch(/mock a step.*\nopens: .*secret DECLARED/);
  // The commit reads the secret as a plain variable, but the active release still calls it a secret.
  expect(await refusalOf({ 'tools/vault.yaml': ping('${{ env.DECLARED }}') })).toMatch(/opens: .*env\.DECLARED/);
  expect(new Set(requests)).toEqual(new Set(['/ping?key=none']));
}, 240_000);

test('a commit with another version of an npm package is refused until that is installed and locked', async () => {
  const { work, host, push, commit } = await repositories();
  const install = (clone, version) =>
    write(clone, {
      'node_modules/dep/package.json': { name: 'dep', version },
      'node_modules/dep/index.js': `module.exports = '${version}';`,
    });
  // With a byte order mark, which npm accepts.
  const npmLock = (version) => ({
    'package-lock.json': `\uFEFF${JSON.stringify({ packages: { 'node_modules/dep': { version } } })}`,
  });
  const server = await following(host);
  const isRefused = async (files, cause) => {
    commit(files);
    await server.reaches({ follow: { refused: { commit: push() } } });
    expect((await server.refused()).message).toMatch(cause);
  };
  /** A further commit spares the test the minute before the next try. */
  const goesLive = async (version) => {
    install(host, version);
    commit({ 'notes.txt': version });
    await server.reaches({ commit: push() });
    expect((await server.admin.run('version')).output).toBe(version);
  };

  write(install(work, '1.0.0'), {
    '.gitignore': 'node_modules',
    'tools/version.yaml': { effect: 'read', handler: './version.js' },
    'tools/version.js': "import version from 'dep'; export default () => version;",
    'workflows/version.yaml': { steps: [{ id: 'ask', tool: 'version' }] },
  });
  await tenon(work, ['lock']);
  await isRefused(npmLock('1.0.0'), /not valid.*git pull && npm ci/);
  await goesLive('1.0.0');

  await isRefused(npmLock('2.0.0'), /asks for version 2.0.0, and npm:dep@1.0.0 is installed.*npm ci.*tenon lock/);
  await tenon(install(work, '2.0.0'), ['lock']);
  await isRefused({}, /not valid.*git pull && npm ci/);
  expect((await server.admin.run('version')).output).toBe('1.0.0');
  await goesLive('2.0.0');
}, 240_000);

test('with nothing to serve, it ends with the cause', async () => {
  const { host, push, commit } = await repositories();
  commit(BROKEN);
  push();
  const start = (...args) => tenon(host, ['serve', '--port', '0', ...args]);
  const ends = (code, cause) => ({ code, stderr: expect.stringContaining(cause) });
  expect(await start('--follow', 'origin/main')).toMatchObject(ends(1, 'workflows/quick.yaml:3'));
  expect(await start('--follow', 'mian')).toMatchObject(ends(2, 'Cannot fetch mian from origin'));
  expect(await start('--follow', 'a:b')).toMatchObject(ends(2, 'not the name of a branch'));
  expect(await start('--follow', 'main', '--watch')).toMatchObject(ends(2, 'cannot be used with'));
});

test('--watch serves the working tree as it is saved', async () => {
  const root = catalogOf(versioned('one'));
  await tenon(root, ['lock']);
  const { admin, health, reaches, refused, stop } = await served(root, ['--watch']);
  write(root, BROKEN);
  await until(async () => expect(await refused()).toMatchObject({ findings: [{ file: 'workflows/quick.yaml' }] }));
  expect((await health()).watch).toEqual({ refused: { commit: null } });
  expect((await admin.run('quick')).output.name).toBe('one');
  rmSync(join(root, 'workflows/quick.yaml'));
  write(root, { 'workflows/new/quick.yaml': { steps: [{ id: 'say', ...act('two') }] } });
  await reaches({ watch: { refused: null } });
  expect((await admin.run('quick')).output.name).toBe('two');
  expect((await stop('SIGTERM')).code).toBe(0);
}, 120_000);

test('rolls out a commit, keeps a withdrawn release away, and obeys the trailer that skips a rollout', async () => {
  const { work, host, first, push, commit } = await repositories();
  const server = await following(host);
  commit({ ...filesOf('two'), 'tenon.yaml': { rollout: { share: 10 } } });
  await server.reaches({ commit: first, rollout: { commit: push(), status: 'candidate' } });
  expect((await tenon(host, ['rollout', 'abort'])).code).toBe(0);

  commit({ 'README.md': 'This changes no release.' });
  push();
  await until(() => expect(server.output.stderr).toContain('only `deploy` brings it back'));
  await server.stop();
  const { health, reaches } = await following(host);
  expect(await health()).toMatchObject({ commit: first, rollout: { status: 'withdrawn' } });

  git(work, 'switch', '-c', 'urgent');
  git(write(work, filesOf('three')), 'commit', '-a', '-m', 'Fix', '--trailer', 'Tenon-Rollout: skip');
  git(work, 'switch', 'main');
  git(work, 'merge', '--no-ff', 'urgent', '-m', 'Merge');
  await reaches({ commit: push() });
  expect(await health()).not.toHaveProperty('rollout');
});
