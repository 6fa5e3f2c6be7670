import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { hasBrowser, openBrowser } from '../support/browser.ts';
import { gate, linesOf } from '../support/chat.ts';
import { modelServer } from '../support/model-server.ts';
import { place, releaseOf } from '../support/runtime.ts';
import { ADMIN, serve } from '../support/server.ts';
import { HOSTILE } from './catalog.ts';
import { button, field, loseReply, PHONE, problemOf, refresh } from './page.ts';

const catalogOf = (url) => ({
  'tenon.yaml': { models: { default: { provider: 'openai-compatible', model: 'm', url } } },
  'tools/find_order.yaml': { handler: './order.js', effect: 'read' },
  'tools/refund.yaml': { handler: './order.js', effect: 'destructive' },
  'tools/order.js': `export default () => ({ note: 'for staff only' });\n`,
  'agents/support.yaml': {
    chat: true,
    description: 'Ask about orders.',
    tools: ['find_order', 'refund'],
    max_turns: 4,
  },
  'workflows/echo.yaml': { chat: {}, steps: [{ id: 'same', say: '${{ input.message }}' }] },
  'workflows/ticket.yaml': {
    chat: {},
    input: { type: 'object', required: ['order'], properties: { order: { type: 'string', pattern: '^A' } } },
    steps: [{ id: 'tell', say: '${{ input.order }}: ${{ input.message }}' }],
  },
});

const replies = (page) => page.getByRole('article', { name: 'Reply' });
const shown = (page) => page.locator('.from-user, .markdown').allTextContents();
const shows = (page, ...texts) => expect.poll(() => shown(page)).toEqual(texts);
const isIdle = (page) => button(page, 'Send').waitFor();
const list = (page) => page.getByRole('navigation', { name: 'Conversations' });

async function say(page, text) {
  await field(page, 'Message').fill(text);
  await button(page, 'Send').and(page.locator(':enabled')).waitFor();
  await field(page, 'Message').press('Enter');
}

describe.runIf(hasBrowser)('the chat page', () => {
  let model, server, browser, kim;
  beforeAll(async () => {
    model = await modelServer();
    const { cwd, bundle } = place(await releaseOf({}, catalogOf(model.url)));
    server = await serve(cwd, bundle);
    [browser, kim] = await Promise.all([openBrowser(server.url), server.user('kim', '--can', 'chat')]);
  });
  afterEach(async () => {
    await browser.closePages();
    expect(browser.faults.splice(0)).toEqual([]);
  });
  afterAll(() => Promise.all([browser?.close(), server?.stop(), model?.close()]));

  /** Sends a message from another client, and resolves with its stream once the server has accepted it. */
  const post = (token, name, id, text, headers = {}) =>
    fetch(`${server.url}/api/chat/${name}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, ...headers },
      body: JSON.stringify({ id, messages: [{ id: text, role: 'user', parts: [{ type: 'text', text }] }] }),
    });

  test('streams a reply, resumes it after a reload, stops one, and tries a failed one again', async () => {
    const page = await browser.signIn(kim.token, 'runs');
    await page.getByRole('link', { name: 'support' }).click();
    const rest = gate();
    model.script({ text: 'Looking.', calls: [['find_order', {}]] }, { pieces: ['It is **on', rest, ' its way**.'] });
    await say(page, 'Where is it?');
    await shows(page, 'Where is it?', 'Looking.It is **on');
    await page.reload();
    await shows(page, 'Where is it?', 'Looking.It is **on');
    await page.getByText('find order: done').waitFor();
    await field(page, 'Message').fill('Too early');
    await field(page, 'Message').press('Enter');
    rest.open();
    await isIdle(page);
    expect(await shown(page)).toEqual(['Where is it?', 'Looking.It is on its way.']);
    expect(await field(page, 'Message').inputValue()).toBe('Too early');

    model.script({ pieces: ['Once upon', gate()] });
    await say(page, 'A story');
    await page.getByText('Once upon').waitFor();
    await button(page, 'Stop').click();
    await page.getByText('This reply was stopped.').waitFor();

    const requests = model.script({ status: 401, error: 'A private detail.' }, 'Sorry.');
    await say(page, 'Well?');
    await page.getByRole('alert').getByText('Something went wrong').waitFor();
    await button(page, 'Try again').dblclick();
    await page.getByText('Sorry.').waitFor();
    expect(requests.map((request) => linesOf(request).at(-1))).toMatchObject(
      Array(2).fill(expect.stringMatching(/Well\?$/)),
    );
    // This token leads to nothing but its chats.
    expect(await page.locator('body').innerText()).not.toMatch(/private detail|staff only|Serving/);
    expect(await page.locator('a[href^="#/"]:not([href^="#/chat"], .brand)').count()).toBe(0);
  });

  test('never joins half a reply to a whole one', async () => {
    const page = await browser.signIn(kim.token, 'chat/support');
    const [drop, end] = [gate(), gate()];
    model.script({ pieces: ['Half of', drop], isDropped: true }, { pieces: ['The whole', end, ' reply.'] });
    await say(page, 'Hello');
    await shows(page, 'Hello', 'Half of');
    drop.open();
    await page.getByText('The reply was interrupted.').waitFor();
    expect(await shown(page)).toEqual(['Hello']);
    end.open();
    await expect.poll(() => refresh(page).then(() => shown(page))).toEqual(['Hello', 'The whole reply.']);
  });

  test('shows a pending approval, and then its reply after later messages', async () => {
    const page = await browser.signIn(kim.token, 'chat/support');
    model.script({ calls: [['refund', {}]] }, 'Nine to five.', 'It is paid back.');
    await say(page, 'Refund it');
    await page.getByText('Waiting for approval.').waitFor();
    await say(page, 'When are you open?');
    await page.getByText('Nine to five.').waitFor();
    const [wait] = (await server.admin.get('/api/waits')).body;
    await server.admin.post(`/api/waits/${wait.id}/approve?wait=1m`);
    await refresh(page);
    await shows(page, 'Refund it', 'When are you open?', 'Nine to five.', 'It is paid back.');
    expect(await replies(page).last().textContent()).toContain('In reply to: Refund it');
    expect(await page.getByText('Waiting for approval.').count()).toBe(0);
  });

  test('shows Markdown without HTML, scripts or images, in any direction, on a phone', async () => {
    const page = await browser.signIn(kim.token, 'chat/echo', PHONE);
    const text = [
      HOSTILE,
      '[a](javascript:alert(1)) [b](JaVa&#83;cript:alert(1)) [c](data:text/html,x) [d](//example.com) [e](#/runs)',
      `![chart](${server.url}/pixel) <javascript:alert(1)> [help](https://example.com/?a=1&amp;b=2) R&amp;D \`&amp;\``,
      `| a | b |\n| - | -: |\n| ${'wide'.repeat(40)} | 1<br>2 |`,
      `\`\`\`\n${'<code> '.repeat(40)}\n\`\`\``,
      '3. שלום\n\n4. עולם',
      'مرحبا بالعالم',
      'x'.repeat(300),
    ].join('\n\n');
    await field(page, 'Message').fill(text);
    await button(page, 'Send').tap();
    const reply = page.locator('.markdown');
    await reply.getByRole('table').waitFor();
    expect(await reply.locator('img, script, b').count()).toBe(0);
    expect(await reply.locator('a').evaluateAll((all) => all.map(({ href, rel }) => [href, rel]))).toEqual([
      ['https://example.com/?a=1&b=2', 'noopener noreferrer'],
    ]);
    expect(await reply.textContent()).toMatch(/^<img src=x onerror=alert\(1\)>.*a b c d e chart.*R&D &amp;/s);
    expect(await reply.locator('ol[start="3"]:dir(rtl), :scope > p:dir(rtl)').count()).toBe(2);
    const overflow = ({ scrollWidth, clientWidth }) => scrollWidth - clientWidth;
    for (const part of ['html', '.chat-scroller']) expect(await page.locator(part).evaluate(overflow)).toBe(0);

    await button(page, 'Conversations').tap();
    await page.getByRole('link', { name: 'New conversation' }).tap();
    const nested = `${'>'.repeat(20_000)} deep`;
    await field(page, 'Message').fill(nested);
    await button(page, 'Send').tap();
    await shows(page, nested, nested);
  });

  test('takes other fields, an input method and new lines, and sends a message once', async () => {
    const page = await browser.signIn(kim.token, 'chat/ticket');
    await say(page, 'Hello');
    expect(await problemOf(page, 'order')).toMatch(/required/i);
    await field(page, 'order').fill('B1');
    await say(page, 'Hello');
    await expect.poll(() => problemOf(page, 'order')).toMatch(/matches \^A, found/);
    expect(await field(page, 'Message').inputValue()).toBe('Hello');
    await field(page, 'order').fill('A1');

    await field(page, 'Message').fill('');
    const devtools = await page.context().newCDPSession(page);
    await devtools.send('Input.imeSetComposition', { text: 'にほん', selectionStart: 3, selectionEnd: 3 });
    await devtools.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 });
    await devtools.send('Input.insertText', { text: '日本' });
    for (const key of ['Shift+Enter', 'x', 'Enter']) await page.keyboard.press(key);
    await shows(page, '日本\nx', 'A1: 日本x');
    await isIdle(page);

    // While the page cannot load the conversation, it cannot tell that the message has arrived.
    await page.route('**/api/conversations/*', (route) => route.abort());
    await loseReply(page, '**/api/chat/ticket');
    await say(page, 'Once');
    await page.getByText('Your message may not have arrived.').waitFor();
    await button(page, 'Send').click();
    await page.getByText('A1: Once').waitFor();
    await page.unrouteAll();
    await page.reload();
    await shows(page, '日本\nx', 'A1: 日本x', 'Once', 'A1: Once');
  });

  test('lists conversations, pages back without losing the place, and deletes', async () => {
    const { token } = await server.user('lee', '--can', 'chat');
    for (let n = 1; n <= 30; n++) await (await post(token, 'echo', 'long', `Line ${n}`)).text();
    await Promise.all(
      Array.from({ length: 30 }, async (_, n) => (await post(token, 'echo', `c${n}`, `Other ${n}`)).text()),
    );
    const page = await browser.signIn(token, 'chat/echo');
    await button(page, 'Show older').click();
    await list(page).getByRole('link', { name: 'Line 1' }).click();
    await expect.poll(() => replies(page).count()).toBe(25);
    const topOf = async (text) => (await replies(page).getByText(text, { exact: true }).boundingBox()).y;
    await expect.poll(() => topOf('Line 30')).toBeLessThan(page.viewportSize().height);
    await button(page, 'Show earlier messages').scrollIntoViewIfNeeded();
    const before = await topOf('Line 6');
    await button(page, 'Show earlier messages').click();
    await expect.poll(() => replies(page).count()).toBe(30);
    expect(Math.abs((await topOf('Line 6')) - before)).toBeLessThan(2);
    await say(page, 'Line 31');
    await isIdle(page);
    await expect.poll(() => replies(page).count()).toBe(31);
    await expect.poll(() => topOf('Line 31')).toBeLessThan(page.viewportSize().height);

    await button(page, 'Delete').click();
    await button(page.getByRole('dialog'), 'Delete').click();
    await page.getByText('How can I help?').waitFor();
    await list(page).getByRole('link', { name: 'Line 1' }).waitFor({ state: 'detached' });
    expect((await server.as(token).get('/api/conversations/long')).status).toBe(404);
  });

  test('links a reply to its run, which tells what was said and that it waits for its turn', async () => {
    const rest = gate();
    model.script({ pieces: ['First', rest] }, 'Second');
    await post(ADMIN, 'support', 'turns', 'One');
    await post(ADMIN, 'support', 'turns', 'Two');
    const page = await browser.signIn(ADMIN, 'chat/support?conversation=turns');
    await page.getByRole('link', { name: 'View run' }).click();
    await page.getByText(/^It waits for its turn in the conversation/).waitFor();
    rest.open();
    await page.getByRole('region', { name: 'Said to the user' }).getByText('Second').waitFor();
    await page.getByRole('button', { name: /^completed conversation wait for its turn/ }).waitFor();
    await page.getByRole('link', { name: 'turns', exact: true }).click();
    await shows(page, 'One', 'First', 'Two', 'Second');

    const stream = await (await post(ADMIN, 'echo', 'theirs', 'Hi', { 'tenon-user': 'sam' })).text();
    await page.goto(`${server.url}/#/runs/${/"run":"(\w+)"/.exec(stream)[1]}`);
    expect(await page.locator('dt:text-is("User") + dd').textContent()).toBe('sam');
    expect(await page.locator('dt:text-is("Conversation") + dd:not(:has(a))').textContent()).toBe('theirs');
  });
});
