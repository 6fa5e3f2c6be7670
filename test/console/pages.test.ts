import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { hasBrowser, openBrowser } from '../support/browser.ts';
import { catalog, node, TENON, write } from '../support/command.ts';
import { modelServer } from '../support/model-server.ts';
import { lockAndBuild } from '../support/release.ts';
import { ADMIN, serve } from '../support/server.ts';
import { HOSTILE, refundOf, SHOP } from './catalog.ts';
import { button, field, idOf, PHONE, problemOf, reaches } from './page.ts';

let directory, server, model, browser, ada, grace, sam, start;

beforeAll(async () => {
  directory = catalog(SHOP);
  await lockAndBuild(directory);
  model = await modelServer();
  const env = { TENON_TOKEN: ADMIN, MODEL_URL: model.url };
  start = (...args) => serve(directory, join(directory, 'dist/runtime.mjs'), { env, args });
  server = await start();
});
afterAll(async () => {
  await server?.stop();
  model?.close();
});

test('the release serves the page without a token, small and under a strict policy', async () => {
  const reply = await fetch(server.url);
  expect(reply.headers.get('content-encoding')).toBe('gzip');
  expect(Number(reply.headers.get('content-length') ?? Number.NaN)).toBeLessThan(200_000);
  expect(reply.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'sha256-[^' ]+';/);
  const plain = await fetch(server.url, { headers: { 'accept-encoding': 'identity' } });
  expect(plain.headers.get('content-encoding')).toBeNull();
  expect(await plain.text()).toBe(await reply.text());
  expect((await fetch(server.url, { headers: { 'if-none-match': reply.headers.get('etag') } })).status).toBe(304);
});

describe.skipIf(!hasBrowser)('in a browser', () => {
  beforeAll(async () => {
    browser = await openBrowser(server.url);
    ada = await server.user('ada', '--role', 'finance');
    grace = await server.user('grace', '--role', 'finance');
    sam = await server.user('sam', '--role', 'sales');
  });
  afterEach(async () => {
    await browser.closePages();
    expect(browser.faults.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());

  test('a run is started from its form, waits, is approved on a phone, and finishes', async () => {
    const page = await browser.signIn(ada.token);
    await page.getByText('No runs yet').waitFor();
    await page.getByRole('link', { name: 'Start a run' }).click();
    await page.getByRole('link', { name: 'refund' }).click();
    await field(page, 'amount').fill('9007199254740993');
    await button(page, 'Start').click();
    expect(await problemOf(page, 'order')).toBe('This is required.');
    expect(await problemOf(page, 'amount')).toBe('This number is too large to hold exactly.');
    await field(page, 'order').fill('A-1');
    await field(page, 'amount').fill('9007199254740991');
    await field(page, 'email').fill('kim@example.com');
    await field(page, 'card').fill('4111-1111');
    await button(page, 'Add to items').click();
    await button(page, 'Add to items').click();
    await field(field(page, 'items 2'), 'sku').fill('two\nlines');
    await button(page, 'Remove items 1').click();
    await field(page, 'count').fill('0');
    await field(page, 'extra').fill('{"__proto__": [1]}');
    await button(page, 'Start').click();
    expect(await problemOf(page, 'count')).toMatch(/^expected .* at least 1/);
    await field(page, 'count').fill('3');
    await field(page, 'reason').selectOption('damaged');
    await button(page, 'Start').click();

    await reaches(page, 'waiting');
    for (const name of ['find, completed', 'review, waiting', 'tell']) await button(page, name).waitFor();
    await page.getByText('ada started this run, so someone else must approve it.').waitFor();
    expect(await button(page, 'Approve').count()).toBe(0);
    expect(await field(page, 'Input').textContent()).toContain('card[sensitive]');

    const phone = await browser.signIn(grace.token, 'inbox', PHONE);
    await phone.getByText('Pay 9007199254740991 back for order A-1?').waitFor();
    expect(await phone.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
    await field(phone, 'account').fill('12');
    await phone.getByLabel('Comment').fill('Photos checked.');
    // Not a tap: on a quick machine the next would make it a double tap, which decides nothing.
    await button(phone, 'Approve').press('Enter');
    expect(await problemOf(phone, 'account')).toContain('[0-9]{4}');
    await field(phone, 'account').fill('1200');
    await button(phone, 'Approve').tap();
    await phone.getByText('Nothing waits for you').waitFor();

    await reaches(page, 'completed');
    await button(page, 'tell, completed').waitFor();
    await button(page, 'review, completed').press('Enter');
    await page.getByText('Photos checked.').first().waitFor();
    const { output } = (await ada.get(`/api/runs/${idOf(page).split('?')[0]}`)).body;
    const typed = { reason: 'damaged', items: [{ sku: 'two\nlines', count: 3 }], urgent: false };
    const asked = { ...refundOf('A-1', 9007199254740991), ...typed, extra: JSON.parse('{"__proto__": [1]}') };
    expect(output).toEqual({ asked, account: '1200' });
  });

  test('the switch between fields and JSON loses nothing', async () => {
    const page = await browser.signIn(ada.token, 'runs/new?name=refund');
    await field(page, 'order').fill('A-2');
    await button(page, 'Edit as JSON').click();
    const json = page.getByRole('textbox', { name: 'Input' });
    expect(JSON.parse(await json.inputValue())).toEqual({ order: 'A-2', reason: 'late', customer: {}, urgent: false });
    await json.fill('{"amount": 12345678901234567890}');
    await button(page, 'Start').click();
    expect(await problemOf(page, 'Input')).toContain('12345678901234567890 at amount is too large');
    await json.fill(JSON.stringify({ ...refundOf('A-3', 5), undeclared: 1 }));
    await button(page, 'Edit as JSON').click();
    await page.getByText('it stays JSON').waitFor();
    await json.fill(JSON.stringify({ order: 'A-3', amount: 5 }));
    await button(page, 'Edit as JSON').click();
    expect(await field(page, 'amount').inputValue()).toBe('5');
  });

  test('an approver without the role is refused, and the starter cancels', async () => {
    const run = await ada.run('refund', refundOf('B-1', 500));
    const page = await browser.signIn(sam.token, `runs/${run.id}`);
    await page.getByText('sam has none of the roles that decide this: finance.').waitFor();
    expect(await page.getByRole('button', { name: /^(Approve|Reject|Cancel|Reveal)/ }).count()).toBe(0);
    expect((await sam.post(`/api/waits/${run.waiting[0].id}/approve`)).status).toBe(403);
    await page.getByRole('link', { name: 'Inbox' }).click();
    await page.getByText('Nothing waits for you').waitFor();

    const own = await browser.signIn(ada.token, `runs/${run.id}`);
    await button(own, 'Cancel the run').click();
    await button(own.getByRole('dialog'), 'Cancel the run').click();
    await reaches(own, 'cancelled');
    await button(own, 'review, cancelled').waitFor();
  });

  test('text from a definition, an input, a model and a person stays text', async () => {
    const calls = [['send_email', { to: 'kim@mail.test\u202e', body: HOSTILE }]];
    model.script({ text: HOSTILE, calls }, HOSTILE);
    const run = await ada.run('answer', { question: HOSTILE }, { key: HOSTILE });
    const page = await browser.signIn(grace.token);
    const showsOnlyText = async () => {
      await page.getByText(HOSTILE).first().waitFor();
      expect(await page.locator('#injected, img').count()).toBe(0);
    };
    for (const address of ['catalog', 'runs', 'catalog/workflow/answer', 'inbox', 'runs/new?name=answer', 'inbox']) {
      await page.goto(`${server.url}/#/${address}`);
      await page.reload();
      await showsOnlyText();
    }
    expect(await field(page, 'Arguments').textContent()).toContain(`kim@mail.testU+202Ebody${HOSTILE}`);
    await page.getByText('Mail that leaves the company needs a second look.').waitFor();
    await page.getByLabel('Comment').fill(HOSTILE);
    await button(page, 'Reject').click();
    await page.getByText('Nothing waits for you').waitFor();
    await page.goto(`${server.url}/#/runs/${run.id}`);
    await page.getByRole('button', { name: /2 turns/ }).click();
    await page.getByRole('button', { name: /send_email\[0\]/ }).click();
    await page.getByText('held for approval by the policy outside_mail').waitFor();
    expect(await page.locator('blockquote', { hasText: HOSTILE }).count()).toBe(3);
    await showsOnlyText();
  });

  test('lists are filtered and paged by their address, and stats and releases add up', async () => {
    await Promise.all(Array.from({ length: 52 }, () => sam.run('refund', refundOf('lost', 5))));
    const page = await browser.signIn(sam.token);
    const rows = () => page.locator('tbody tr').count();
    await button(page, 'failed').click();
    await page.getByRole('link', { name: 'Older' }).click();
    await page.reload();
    await expect.poll(rows, { timeout: 30_000 }).toBe(2);
    await page.getByRole('link', { name: 'Catalog' }).click();
    await page.getByLabel('Search the catalog').fill('SCORE history');
    await page.getByRole('link', { name: 'score_learned' }).waitFor();
    expect(await rows()).toBe(1);
    await page.getByRole('link', { name: 'score_learned' }).click();
    await field(page, 'Used by').getByRole('link', { name: 'refund' }).waitFor();
    await page.getByRole('link', { name: 'Stats' }).click();
    await page.getByRole('link', { name: 'refund' }).click();
    const { steps } = (await sam.get('/api/stats?name=refund')).body.workflows[0];
    await field(page, 'Failures').getByText(`${steps[0].failed} of ${steps[0].attempts} attempts`).waitFor();
    expect(await field(page, 'The arms of score').textContent()).toMatch(/rules.*learned/);
    await page.getByRole('link', { name: 'Releases' }).click();
    const { release } = (await sam.get('/healthz')).body;
    await field(page, 'Active release').getByText(release.slice(0, 12)).waitFor();
    await page.goto(`${server.url}/#/runs/nothing%`);
    await page.getByRole('heading', { name: 'Not found' }).waitFor();
  });

  test('a long graph opens on its waiting step, and goes on live after a restart of the server', async () => {
    const run = await ada.run('long');
    const page = await browser.signIn(ADMIN, `runs/${run.id}`);
    const [step, frame] = [button(page, 's150, waiting'), field(page, 'The graph of long')];
    const offset = async () => (await step.boundingBox()).y - (await frame.boundingBox()).y;
    await expect.poll(offset, { timeout: 30_000 }).toBeLessThan((await frame.boundingBox()).height);
    await button(page, 'Zoom in').click();
    await field(page, 'Zoom').getByText('125%').waitFor();
    await server.stop();
    await page.getByText('The server does not answer.').first().waitFor();
    server = await start('--port', new URL(server.url).port);
    await server.admin.post(`/api/waits/${run.waiting[0].id}/approve`);
    await reaches(page, 'completed');
    await button(page, 's199, completed').waitFor({ state: 'attached' });
    expect(await page.locator('.span').count()).toBe(200);
    expect(await page.getByRole('button', { name: /Show more/ }).count()).toBe(0);
  });

  test('the releases page tells why a change was refused', async () => {
    const tree = catalog({ 'workflows/one.yaml': { steps: [{ id: 'a', value: 1 }] } });
    const watcher = await serve(tree, TENON, { args: ['--watch'] });
    onTestFinished(() => watcher.stop('SIGTERM'));
    const other = await openBrowser(watcher.url);
    onTestFinished(() => other.close());
    const page = await other.signIn(ADMIN, 'releases');
    write(tree, { 'workflows/one.yaml': 'steps:\n  - id: a\n    tool: nothing\n' });
    expect(await page.getByRole('alert').textContent()).toMatch(/was refused.*workflows\/one.yaml:3:11/s);
  });

  test('a wrong token is refused, and a revoked one is signed out', async () => {
    const page = await browser.visit('releases');
    await page.getByLabel('Token').fill('wrong');
    await button(page, 'Sign in').click();
    await page.getByText('The token is unknown, or was revoked.').waitFor();
    await page.getByLabel('Token').fill((await server.user('brief', '--can', 'decide')).token);
    await button(page, 'Sign in').click();
    await page.getByText('Your token does not allow this').waitFor();
    await node(directory, ['dist/runtime.mjs', 'token', 'revoke', 'brief']);
    await page.getByLabel('Token').waitFor();
    expect(await page.evaluate(() => sessionStorage.length + localStorage.length)).toBe(0);
  });
});
