import { once } from 'node:events';
import { createServer } from 'node:http';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasBrowser, launchBrowser } from '../../support/browser.ts';
import { gate } from '../../support/chat.ts';
import { ADMIN } from '../../support/server.ts';
import { serveChats } from './catalog.ts';

describe.skipIf(!hasBrowser)('useChat, on a page of another origin', () => {
  let model, here, server, site, origin, browser, page, ada;
  beforeAll(async () => {
    // By default esbuild works in the folder where it was loaded, which an earlier test file may have removed.
    const source = { absWorkingDir: import.meta.dirname, entryPoints: ['./use-chat-page.js'] };
    const [script] = (await build({ ...source, bundle: true, minify: true, write: false })).outputFiles;
    site = createServer(({ url }, response) =>
      response.end(url === '/page.js' ? script.contents : '<!doctype html><body><script src="/page.js"></script>'),
    );
    await once(site.listen(0, '127.0.0.1'), 'listening');
    origin = `http://127.0.0.1:${site.address().port}`;
    [{ model, here, server }, browser] = await Promise.all([serveChats(['--cors', `${origin}/`]), launchBrowser()]);
    [ada, page] = await Promise.all([server.user('ada', '--can', 'chat'), browser.newPage()]);
  });
  afterAll(() => Promise.all([browser?.close(), server?.stop(), model?.close(), site?.close()]));

  function open(name, id, { from = origin, ...headers } = {}) {
    const api = `${server.url}/api/chat/${name}`;
    return page.goto(`${from}/?${new URLSearchParams({ api, id, authorization: `Bearer ${ada.token}`, ...headers })}`);
  }
  async function send(text) {
    await page.locator('main[data-status=ready] input').fill(text);
    await page.keyboard.press('Enter');
  }
  const expectMessages = (...texts) => expect.poll(() => page.locator('p').allTextContents()).toEqual(texts);
  const expectError = (text) => expect.poll(() => page.locator('output').textContent()).toContain(text);

  test('streams a reply, and resumes it after a reload', async () => {
    const rest = gate();
    model.script({ calls: [['orders', { query: 'mine' }]] }, { pieces: ['One ', rest, 'two.'] }, 'Bye.');
    await open('shop', 'stream');
    await send('Count.');
    await expectMessages('Count.', '[orders completed] One ');
    await page.reload();
    await expectMessages('[orders completed] One ');
    rest.open();
    await send('Thanks.');
    await expectMessages('[orders completed] One two.', 'Thanks.', 'Bye.');
  });

  test('regenerates a reply that failed, and repeats one that did not without asking the model', async () => {
    const requests = model.script({ status: 400, error: 'A detail.' }, 'Better.');
    await open('shop', 'again');
    await send('Hi.');
    await expectError('The reply failed.');
    for (const finished of ['..', '...']) {
      await page.getByRole('button').click();
      await expect.poll(() => page.title()).toBe(finished);
      await expectMessages('Hi.', 'Better.');
    }
    expect(requests).toHaveLength(2);
  });

  test('shows a wait, and a refusal', async () => {
    await open('echo', 'wait');
    await send('hold');
    await expectMessages('hold', '[person]');
    await send(' ');
    await expectError('The message is empty.');
  });

  test('cannot name a user, and is shut out from an origin that is not listed', async () => {
    await open('echo', 'who', { authorization: `Bearer ${ADMIN}`, 'tenon-user': 'ada' });
    await expectError('A browser may not send Tenon-User');
    await open('echo', 'who', { from: origin.replace('127.0.0.1', 'localhost') });
    await expectError('Failed to fetch');
    expect((await here.text('serve', '--cors', 'https://example.com/shop')).stderr).toContain('Expected an origin');
  });
});
