// Rollouts and feedback through the commands and the server. These tests run on the state folder and on Temporal.
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { folder, TENON, tenonProcess } from '../../../support/command.ts';
import { checkReplies } from '../../../support/openapi.ts';
import { serve } from '../../../support/server.ts';
import { until } from '../../../support/wait.ts';
import { idOf } from '../releases/support.ts';
import { releaseWith, workflowsOf } from './support.ts';

const TEMPORAL = process.env.TEST_TEMPORAL;
const ECHO = { chat: true, steps: [{ id: 'tell', say: '${{ input.message }}' }] };

let old, trial, bad, brief;
beforeAll(async () => {
  const policies = parse('- { name: held, tools: [write], then: approve }');
  const narrower = workflowsOf('new')['workflows/work.yaml'];
  narrower.input.properties.n.maximum = 1_000;
  [old, trial, bad, brief] = await Promise.all([
    releaseWith('old', {}, { 'workflows/echo.yaml': ECHO, 'workflows/gone.yaml': { steps: [{ id: 'a', value: 1 }] } }),
    releaseWith(
      'new',
      { rollout: { share: 50, runs: 10_000 }, policies },
      {
        'workflows/echo.yaml': ECHO,
        'workflows/work.yaml': narrower,
        'workflows/fresh.yaml': { steps: [{ id: 'a', value: 1 }] },
      },
    ),
    releaseWith('bad', { rollout: { share: 50, runs: 10_000 } }, workflowsOf('bad', 'input.n % 2 == 0')),
    releaseWith('brief', { rollout: { share: 100, runs: 3, for: '1h' } }),
  ]);
});

/** A server whose active release is `old`. */
async function served() {
  const cwd = folder();
  const where = TEMPORAL ? ['--temporal', TEMPORAL] : ['--state', 'state'];
  const text = (...args) => tenonProcess(cwd, [...args, ...where]);
  const call = async (...args) => (await text(...args, '--json')).json;
  if (TEMPORAL) {
    const { startWorker, useNewNamespace } = await import('../../../temporal/support.ts');
    await useNewNamespace();
    const worker = await startWorker(old);
    onTestFinished(() => worker.stop());
  } else await call('deploy', old);
  const server = await serve(cwd, TENON, { args: TEMPORAL ? [...where, '--state', 'state'] : where });
  onTestFinished(() => server.stop());
  const user = async (...args) =>
    server.as((await tenonProcess(cwd, ['token', 'create', ...args, '--state', 'state', '--json'])).json.token);
  const runFor = async (name, workflow = 'work', input = {}) =>
    (await server.admin.post('/api/runs?wait=1m', { workflow, input }, { 'tenon-user': name })).body;
  const health = async () => (await server.as().get('/healthz')).body;
  return { ...server, text, call, user, runFor, health };
}

const names = (count) => Array.from({ length: count }, (_, at) => `user${at}`);

test('a candidate gets the same users each time, its own definitions, and no request that it would refuse', async () => {
  const { admin, call, text, runFor, health, replies } = await served();
  expect(await call('deploy', trial, '--dry-run')).toMatchObject({ changed: true, rollout: { share: 50 } });
  expect(await call('deploy', trial)).toMatchObject({ previous: idOf(old), rollout: { status: 'candidate' } });
  expect((await text('deploy', trial)).stdout).toMatch(
    /^Nothing to do\. Release \w+ is the candidate for 50% of new runs/,
  );
  await until(async () =>
    expect(await health()).toMatchObject({ release: idOf(old), rollout: { release: idOf(trial) } }),
  );

  const versions = () => Promise.all(names(24).map(async (name) => (await runFor(name)).output));
  const first = await versions();
  expect([new Set(first), await versions()]).toEqual([new Set(['old', 'new']), first]);
  const chosen = names(24)[first.indexOf('new')];
  expect(await runFor(chosen, 'work', { n: 5_000 })).toMatchObject({ output: 'old' });
  expect(await runFor(chosen, 'gone')).toMatchObject({ release: idOf(old) });
  expect(await runFor(names(24)[first.indexOf('old')], 'fresh')).toMatchObject({ release: idOf(trial) });

  const onTrial = 2 * first.filter((version) => version === 'new').length;
  const counts = { active: { release: idOf(old), runs: 48 - onTrial }, candidate: { runs: onTrial, failed: 0 } };
  await until(async () => expect((await admin.get('/api/releases/rollout')).body).toMatchObject(counts));
  expect(await call('rollout', 'status')).toMatchObject(counts);
  expect((await text('releases')).stdout).toMatch(
    new RegExp(`candidate for 50%[^]*active[^]*Ended runs +${48 - onTrial} +${onTrial}\n`),
  );
  expect((await admin.get('/api/releases')).body.map(({ active }) => active)).toEqual([false, true]);

  await call('deploy', trial, '--share', '100');
  expect(new Set(await versions())).toEqual(new Set(['new']));
  expect(await call('rollout', 'promote')).toMatchObject({ release: idOf(trial), via: 'rollout' });
  expect((await admin.get('/api/releases/rollout')).body).toBeNull();
  expect(await text('rollout', 'abort')).toMatchObject({
    stderr: expect.stringContaining('No release is being rolled out'),
  });
  await checkReplies((await admin.get('/api/openapi.json')).body, replies);

  // Each was active before, and so goes live at once.
  for (const release of [old, trial]) {
    expect(await call('deploy', idOf(release).slice(0, 12))).not.toHaveProperty('rollout');
    expect((await runFor('ada')).release).toBe(idOf(release));
  }
  expect(await text('deploy', 'abcdef12')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('neither a folder nor'),
  });
});

test("a candidate's policies hold the active release's calls, until the deploy after its withdrawal", async () => {
  const { admin, call, health } = await served();
  const pay = async () => {
    const { status, release } = await admin.run('pay');
    return [status, release];
  };
  await call('deploy', trial, '--share', '0.000001');
  expect(await pay()).toEqual(['waiting', idOf(old)]);
  expect(await call('rollout', 'abort')).toMatchObject({ rollout: { status: 'withdrawn' } });
  expect(await pay()).toEqual(['waiting', idOf(old)]);
  expect((await admin.post('/api/runs', { workflow: 'fresh' })).status).toBe(404);
  expect(await call('deploy', old)).toMatchObject({ changed: true });
  expect(await pay()).toEqual(['completed', idOf(old)]);
  await call('deploy', trial, '--now');
  await until(async () => expect((await health()).release).toBe(idOf(trial)));
});

test('a candidate that fails half its runs is withdrawn by itself, and no request is dropped', async () => {
  const { admin, call, health, output } = await served();
  await call('deploy', bad);
  const runs = [];
  const client = async () => {
    while ((await health()).rollout?.status !== 'withdrawn') runs.push(await admin.run('work', { n: runs.length }));
  };
  await Promise.all([client(), client()]);
  const report = await call('rollout', 'status');
  expect(report).toMatchObject({ reason: 'Its runs fail more often.', active: { failed: 0 } });
  expect(runs.filter(({ status }) => status === 'failed').every(({ release }) => release === idOf(bad))).toBe(true);
  for (let count = 0; count < 10; count++) expect((await admin.run('work', { n: 2 })).output).toBe('old');
  await until(() => expect(output.stderr).toContain('was withdrawn. Its runs fail more often.'));
});

test('a candidate is promoted after its runs, and a new deploy replaces one', async () => {
  const { admin, call, health } = await served();
  await call('deploy', trial);
  await call('deploy', brief);
  for (let count = 0; count < 2; count++) expect((await admin.run('work')).output).toBe('brief');
  expect((await health()).release).toBe(idOf(old));
  await admin.run('work');
  await until(async () => expect(await health()).toMatchObject({ release: idOf(brief) }));
  expect((await call('releases'))[0]).toMatchObject({ actor: 'tenon', via: 'rollout', active: true });
});

test("only a run's user gives feedback, and bad feedback withdraws a candidate", async () => {
  const { admin, call, text, user, runFor, health, replies } = await served();
  const [ada, bob, guest] = await Promise.all([user('ada'), user('bob'), user('guest', '--can', 'chat')]);
  const { id } = await ada.run('echo', { message: 'Hello' });
  const path = `/api/runs/${id}/feedback`;
  expect((await ada.get(path)).body).toBeNull();
  expect((await ada.post(path, { score: true })).body).toEqual({ score: 1, comment: null });
  expect((await ada.post(path, { score: 0.25, comment: 'It only repeats me.' })).status).toBe(200);
  const refused = [bob.post(path, { score: 0 }), guest.post(path, { score: 0 }), ada.post(path, { score: 5 })];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([403, 404, 400]);
  expect((await ada.get(path)).body).toEqual({ score: 0.25, comment: 'It only repeats me.' });
  expect((await bob.get(path)).body).toEqual({ score: 0.25, comment: '[sensitive]' });
  await until(async () => expect((await text('stats')).stdout).toMatch(/FEEDBACK\n.* 25% from 1\n/));
  await checkReplies((await admin.get('/api/openapi.json')).body, replies);

  await call('deploy', trial);
  await Promise.all(
    names(40).map(async (name) => {
      const { id, output } = await runFor(name);
      await admin.post(`/api/runs/${id}/feedback`, { score: output === 'old' }, { 'tenon-user': name });
    }),
  );
  await until(async () => expect((await health()).rollout.status).toBe('withdrawn'));
  expect(await call('rollout', 'status')).toMatchObject({
    reason: 'Its runs get worse feedback.',
    candidate: { feedback: { mean: 0 } },
  });
});
