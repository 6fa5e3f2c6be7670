import { expect, onTestFinished, test } from 'vitest';
import { pricedRelease } from '../runtime/core/cost.ts';
import { hasBrowser, openBrowser } from '../support/browser.ts';
import { modelServer } from '../support/model-server.ts';
import { checkReplies } from '../support/openapi.ts';
import { place } from '../support/runtime.ts';
import { ADMIN, serve } from '../support/server.ts';

test.runIf(hasBrowser)('the API and the console show the cost of a run, its turns and its workflow', async () => {
  const model = await modelServer();
  onTestFinished(() => model.close());
  const { cwd, bundle } = place(await pricedRelease(model.url));
  const server = await serve(cwd, bundle);
  onTestFinished(() => server.stop());
  model.script('Hello.');
  const run = await server.admin.run('once');
  expect([run.cost, (await server.admin.get('/api/stats')).body.cost]).toEqual([0.1, 0.1]);
  await checkReplies((await server.admin.get('/api/openapi.json')).body, server.replies);

  const browser = await openBrowser(server.url);
  onTestFinished(() => browser.close());
  const page = await browser.signIn(ADMIN, 'runs');
  await page.getByRole('cell', { name: '0.10', exact: true }).waitFor();
  await page.goto(`${server.url}/#/runs/${run.id}?step=ask`);
  await page.getByText('default · 100 tokens in, 10 out · cost 0.10').waitFor();
  expect(await page.locator('dt:text-is("Cost") + dd').textContent()).toBe('0.10');
  await page.goto(`${server.url}/#/stats?name=once`);
  expect(await page.getByRole('region', { name: 'Cost by step' }).locator('li').textContent()).toMatch(/ask.*0\.10/);
  expect(browser.faults).toEqual([]);
});
