// What only the state folder's server does during a rollout: restarts, time, triggers, pruning and the console.
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { hasBrowser, openBrowser } from '../../support/browser.ts';
import { place } from '../../support/runtime.ts';
import { ADMIN, serve } from '../../support/server.ts';
import { until } from '../../support/wait.ts';
import { idOf } from '../core/releases/support.ts';
import { releaseWith, workflowsOf } from '../core/rollout/support.ts';

async function started(cwd, release) {
  const server = await serve(cwd, join(release, 'runtime.mjs'));
  onTestFinished(() => server.stop());
  return { ...server, health: async () => (await server.as().get('/healthz')).body };
}

test('a new bundle is withdrawn within 40 of its runs, and a restart does not bring it back', async () => {
  const [old, bad] = await Promise.all([
    releaseWith('old', {}, workflowsOf('old', 'input.n % 50 == 49')),
    releaseWith('bad', { rollout: { share: 20 } }, workflowsOf('bad', 'input.n % 2 == 0')),
  ]);
  const { cwd, call } = place(old);
  await (await started(cwd, old)).stop();
  const server = await started(cwd, bad);
  // Every user is new, and their names settle which release each gets.
  const client = async (first) => {
    for (let n = first; n < 600; n += 3) {
      const { status } = await server.admin.post(
        '/api/runs?wait=1m',
        { workflow: 'work', input: { n } },
        { 'tenon-user': `u${n}` },
      );
      expect(status).toBe(200);
    }
  };
  await Promise.all([0, 1, 2].map(client));
  const { status, candidate } = (await call('rollout', 'status')).json;
  expect([status, candidate.runs <= 40]).toEqual(['withdrawn', true]);
  await server.stop();
  expect(await (await started(cwd, bad)).health()).toMatchObject({
    release: idOf(old),
    rollout: { status: 'withdrawn' },
  });
  expect((await call('deploy', bad)).json).toMatchObject({ changed: true, rollout: { status: 'candidate' } });
  expect((await call('rollout', 'status')).json.candidate.runs).toBe(0);
});

test("a candidate's webhook is unknown until time promotes it", async () => {
  const hooked = {
    triggers: [{ webhook: { secret: '${{ secrets.HOOK }}', signature: 'github' } }],
    steps: [{ id: 'a', value: 1 }],
  };
  const [old, held, brief] = await Promise.all([
    releaseWith('old'),
    ...['1h', '1s'].map((time) => releaseWith('new', { rollout: { for: time } }, { 'workflows/hooked.yaml': hooked })),
  ]);
  const { cwd, call } = place(old);
  const server = await started(cwd, old);
  const hook = async () => (await server.as().post('/hooks/hooked', {})).status;
  await call('deploy', held);
  expect(await hook()).toBe(404);
  await call('deploy', brief);
  await until(async () => expect((await server.health()).release).toBe(idOf(brief)));
  expect(await hook()).not.toBe(404);
});

test.runIf(hasBrowser)('the console shows both releases and the feedback, whose comment `prune` erases', async () => {
  const [old, trial] = await Promise.all([releaseWith('old'), releaseWith('new', { rollout: { share: 100 } })]);
  const { cwd, call } = place(old);
  const server = await started(cwd, old);
  await call('deploy', trial);
  const { id } = await server.admin.run('work');
  await server.admin.post(`/api/runs/${id}/feedback`, { score: 0.5, comment: '<b>Slow</b>' });

  const browser = await openBrowser(server.url);
  onTestFinished(() => browser.close());
  const page = await browser.signIn(ADMIN, 'releases');
  await page.getByText('is the candidate for 100% of new runs').waitFor();
  const cells = (label) =>
    page.getByRole('region', { name: 'Rollout' }).getByRole('row', { name: label }).getByRole('cell').allTextContents();
  expect(await cells(/^Release/)).toEqual(['Release', idOf(old).slice(0, 12), idOf(trial).slice(0, 12)]);
  expect(await cells(/^Feedback/)).toEqual(['Feedback', '-', '50% from 1']);
  await page.goto(`${server.url}/#/runs/${id}`);
  await page.getByText('50% <b>Slow</b>').waitFor();
  expect(browser.faults).toEqual([]);

  await call('prune', '--older-than', '1ms');
  expect((await server.admin.get(`/api/runs/${id}/feedback`)).body).toEqual({ score: 0.5, comment: null });
  expect((await server.admin.post(`/api/runs/${id}/feedback`, { score: 1 })).status).toBe(409);
});
