import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { place, releaseOf } from '../runtime/rig.ts';
import { hasBrowser, openBrowser } from '../support/browser.ts';
import { serve } from '../support/server.ts';
import { ENV, FILES, testAuthority, WORKFLOWS } from './authority.ts';

let here, server;
const start = async () => (server = await serve(here.cwd, here.bundle, { env: ENV }));
beforeAll(async () => {
  here = place(await releaseOf(WORKFLOWS, FILES));
  await start();
});
afterAll(() => server?.stop());

async function crash(meanwhile) {
  await server.stop();
  meanwhile();
  await start();
}

testAuthority(() => ({ server, here, crash, openLibrary: here.open }));

test.skipIf(!hasBrowser)('the console offers only the workflows that the token may start', async () => {
  const browser = await openBrowser(server.url);
  onTestFinished(() => browser.close());
  const page = await browser.signIn((await server.user('clerk', '--role', 'finance')).token, 'runs/new');
  const links = page.getByRole('main').getByRole('listitem').getByRole('link');
  await links.first().waitFor();
  expect(await links.allTextContents()).toEqual([
    'close_books',
    'held',
    'plain',
    'quote',
    'refund',
    'reviewed',
    'year_end',
  ]);
  await page.goto(`${server.url}/#/runs/new?name=pay_out`);
  await page.getByText('Your token may not start pay_out.').waitFor();
  expect(await page.getByRole('button', { name: 'Start', exact: true }).count()).toBe(0);
  expect(browser.faults).toEqual([]);
});
