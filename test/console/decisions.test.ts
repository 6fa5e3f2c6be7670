import { describe, expect, test } from 'vitest';
import { hasBrowser } from '../support/browser.ts';
import { act, step } from '../support/runtime.ts';
import { strings } from '../support/schemas.ts';
import { button, field, idOf, loseReply, PHONE, reaches, refresh, useConsole } from './page.ts';

const review = (message) => ({ id: 'review', approval: { message, approvers: ['finance'] } });
const WORKFLOWS = {
  pay: { input: strings('to'), steps: [{ ...review('Pay ${{ input.to }}?'), timeout: '2d' }] },
  batch: [{ ...review('Pay ${{ item }}?'), for_each: '${{ ["Ann", "Bob", "Cy"] }}', concurrency: 3 }],
  note: { input: strings('text'), steps: [{ id: 'same', value: '${{ input }}' }] },
  book: [step('reserve', { undo: act('free') }), review('Keep it?')],
};

const card = (page, name) => page.getByRole('article').filter({ hasText: `Pay ${name}?` });
const placesOf = (page) => page.getByRole('article').evaluateAll((all) => all.map((each) => each.offsetTop));

describe.skipIf(!hasBrowser)('deciding and starting in a browser', () => {
  const app = useConsole(WORKFLOWS);
  const pay = (to) => app.admin.run('pay', { to });
  const openIn = async ({ id }) => (await app.admin.get(`/api/runs/${id}?wait=1m`)).body.waiting.length;
  const deciderOf = async ({ id }) =>
    (await app.admin.get(`/api/runs/${id}/timeline`)).body.find(({ type }) => type === 'decided')?.by;
  /** Puts the mouse on the button once it takes clicks. */
  const pointAt = (target) => target.click({ trial: true });
  async function clickInPlace({ mouse }) {
    await mouse.down();
    await mouse.up();
  }

  test.each([
    ['a desk', { viewport: { width: 1280, height: 1100 } }],
    ['a phone', PHONE],
  ])('on %s, a card that someone else decides keeps its place in the inbox', async (_, options) => {
    const [bob, ann] = [await pay('Bob'), await pay('Ann')];
    const page = await app.browser.signIn(app.ada.token, 'inbox', options);
    await card(page, 'Ann').getByLabel('Comment').fill('Not sure.');
    await pointAt(button(card(page, 'Ann'), 'Approve'));
    const places = await placesOf(page);
    await app.grace.post(`/api/waits/${ann.waiting[0].id}/reject?wait=1m`, { comment: 'No.\n'.repeat(30) });
    await pay('Cy');
    await refresh(page);
    await card(page, 'Cy').waitFor();
    await clickInPlace(page);
    expect(await openIn(bob)).toBe(1);
    await card(page, 'Ann').getByText('Rejected by grace.').waitFor();
    await card(page, 'Ann').getByText('Your comment was not recorded: Not sure.').waitFor();
    expect((await placesOf(page)).slice(0, 2)).toEqual(places);
    expect(await card(page, 'Bob').locator(`time[datetime="${bob.waiting[0].deadline}"]`).count()).toBe(1);

    await app.admin.post(`/api/runs/${bob.id}/cancel?wait=1m`);
    await refresh(page);
    await card(page, 'Bob').getByText('Withdrawn').waitFor();
    await button(page, 'Hide the closed cards').click();
    await expect.poll(() => page.getByRole('article').count()).toBe(1);
  });

  test("on a run's page too, and a lost connection moves nothing", async () => {
    const run = await app.admin.run('batch');
    const page = await app.browser.signIn(app.ada.token, `runs/${run.id}`);
    await pointAt(button(card(page, 'Ann'), 'Approve'));
    const places = await placesOf(page);
    await app.grace.post(`/api/waits/${run.waiting[0].id}/approve?wait=1m`);
    await page.getByRole('button', { name: /review\[0\].*approved by grace/ }).waitFor();
    await card(page, 'Ann').getByText('Approved by grace.').waitFor();
    await clickInPlace(page);
    await page.route('**/api/**', (route) => route.abort());
    await refresh(page);
    await page.getByText('What you see may be out of date.').waitFor();
    expect(await placesOf(page)).toEqual(places);
    expect(await openIn(run)).toBe(2);
  });

  test('a button that comes under a resting pointer takes no click, until it is pressed again', async () => {
    const bob = await pay('Bob');
    await pay('Ann');
    const page = await app.browser.signIn(app.ada.token, 'inbox', { viewport: { width: 1280, height: 1100 } });
    const [comment, approve] = [card(page, 'Ann').getByLabel('Comment'), button(card(page, 'Bob'), 'Approve')];
    await comment.fill('\n'.repeat(4));
    await pointAt(approve);
    await comment.fill('');
    await approve.and(page.locator('[aria-disabled="true"]')).waitFor();
    await comment.fill('\n'.repeat(4));
    await approve.and(page.locator('[aria-disabled="false"]')).waitFor();
    await clickInPlace(page);
    await page.getByText('The page moved under the pointer').waitFor();
    expect(await openIn(bob)).toBe(1);
    await clickInPlace(page);
    await card(page, 'Bob').getByText('Approved by ada.').waitFor();
  });

  test('a tab never records another name than the one it shows', async () => {
    const run = await pay('Ann');
    async function staySignedIn(page, { token }) {
      await page.getByLabel('Token').fill(token);
      await page.getByLabel('Stay signed in').check();
      await button(page, 'Sign in').click();
      await button(page, 'Sign out').waitFor();
    }
    const first = await app.browser.visit('runs');
    await staySignedIn(first, app.ada);
    const second = await app.browser.visit('inbox', { beside: first });
    await second.getByLabel('Comment').fill('From Ada.');
    await button(first, 'Sign out').click();
    await staySignedIn(first, app.grace);
    await second.getByText('The sign-in has changed in another tab.').waitFor();

    await second.reload();
    await second.getByRole('banner').getByText('grace').waitFor();
    expect(await second.getByLabel('Comment').inputValue()).toBe('');
    // A tab that is not told of the change, as when it sleeps, finds out before it sends anything.
    await pointAt(button(second, 'Approve'));
    await button(second, 'Approve').evaluate((approve, token) => {
      localStorage.setItem('tenon-token', token);
      approve.click();
    }, app.ada.token);
    await second.getByText('The sign-in has changed in another tab.').waitFor();
    expect(await deciderOf(run)).toBeUndefined();
  });

  test('a start whose reply is lost makes one run, across a reload and an edit too', async () => {
    const count = async () => (await app.admin.get('/api/runs?name=note')).body.length;
    const page = await app.browser.signIn(app.ada.token, 'runs/new?name=note');
    async function startUnanswered(reply?) {
      await page.goto(`${app.server.url}/#/runs/new?name=note`);
      await field(page, 'text').fill('Hello');
      await loseReply(page, '**/api/runs', reply);
      await button(page, 'Start').click();
      await page.getByText('The run may have started.').waitFor();
    }
    await startUnanswered();
    await page.reload();
    await button(page, 'Start').click();
    await reaches(page, 'completed');
    expect(await count()).toBe(1);

    await startUnanswered({ status: 504, json: { error: { code: 'gateway', message: 'Timed out.' } } });
    await field(page, 'text').fill('Hello again');
    await button(page, 'Start').click();
    await page.getByText('Your earlier Start did begin').getByRole('link').waitFor();
    expect(await count()).toBe(2);
    await button(page, 'Start').click();
    await reaches(page, 'completed');
    expect((await app.ada.get(`/api/runs/${idOf(page)}`)).body.output).toEqual({ text: 'Hello again' });
    expect(await count()).toBe(3);
  });

  test('a decision whose reply is lost is reported as it was recorded', async () => {
    const [, , cy] = [await pay('Ann'), await pay('Bob'), await pay('Cy')];
    const page = await app.browser.signIn(app.ada.token, 'inbox');
    await loseReply(page, '**/approve');
    await button(card(page, 'Ann'), 'Approve').click();
    await card(page, 'Ann').getByText('Approved by ada.').waitFor();

    // From here on the page learns nothing unless it presses a button.
    await page.route('**/api/waits', (route) => route.abort());
    await page.route('**/api/waits/*', (route) => route.abort(), { times: 1 });
    await loseReply(page, '**/reject');
    await button(card(page, 'Bob'), 'Reject').click();
    await card(page, 'Bob').getByText('Your rejection may have been recorded').waitFor();
    await button(card(page, 'Bob'), 'Reject').press('Enter');
    await card(page, 'Bob').getByText('Rejected by ada. That was recorded earlier').waitFor();
    expect(await page.getByRole('alert').count()).toBe(0);

    await app.grace.post(`/api/waits/${cy.waiting[0].id}/approve?wait=1m`);
    await button(card(page, 'Cy'), 'Approve').press('Enter');
    await card(page, 'Cy').getByText('Approved by grace. Your approval was not recorded.').waitFor();
  });

  test('a cancellation whose reply is lost is not sent twice', async () => {
    app.here.set('hold-free');
    const run = await app.ada.run('book');
    const page = await app.browser.signIn(app.ada.token, `runs/${run.id}`);
    await page.route('**/events*', (route) => route.abort());
    await page.reload();
    await loseReply(page, '**/cancel');
    await button(page, 'Cancel the run').click();
    const dialog = page.getByRole('dialog');
    await button(dialog, 'Cancel the run').click();
    await dialog.getByText('this may have been done').waitFor();
    expect(await button(dialog, 'Cancel the run').isDisabled()).toBe(true);
    await page.unroute('**/events*');
    await page.getByText('ada has cancelled this run').waitFor();
    expect(await dialog.count()).toBe(0);
    await button(page, 'Cancel again').waitFor();
    app.here.clear('hold-free');
    await reaches(page, 'cancelled');
  });
});
