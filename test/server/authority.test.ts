import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { unpack } from '../../scripts/state-fixture/files.ts';
import { hasBrowser, openBrowser } from '../support/browser.ts';
import { place, releaseOf } from '../support/runtime.ts';
import { serve } from '../support/server.ts';
import { ENV, FILES, testAuthority, WORKFLOWS } from './authority.ts';

let release, here, server;
const start = async () => (server = await serve(here.cwd, here.bundle, { env: ENV }));
beforeAll(async () => {
  release = await releaseOf(WORKFLOWS, FILES);
  here = place(release);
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

test('an interrupted call that 0.1.0 stored names no roles, so only the right cancel decides it', async () => {
  const old = place(release);
  const { run } = unpack('embedded', old.cwd).interrupted_wire;
  const library = await old.open();
  const isListedFor = async (approver) =>
    (await library.runs({ approver, limit: 500 })).some(({ id }) => id === run.id);
  const inputFor = async (actor) => JSON.stringify((await library.get(run.id, { actor })).waiting[0].input);
  const [anyone, operator] = [{ name: 'anyone' }, { name: 'operator', cancels: true }];

  expect([await isListedFor(anyone), await isListedFor(operator)]).toEqual([false, true]);
  expect(await inputFor(anyone)).toContain('[sensitive]');
  expect(await inputFor(operator)).not.toContain('[sensitive]');
  for (const verb of ['approve', 'reject'])
    await expect(library[verb](run.waiting[0].id, { actor: anyone })).rejects.toMatchObject({ reason: 'forbidden' });
  expect((await library.reject(run.waiting[0].id, { actor: operator })).status).toBe('failed');
});
