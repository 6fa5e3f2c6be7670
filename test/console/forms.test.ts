import { describe, expect, test } from 'vitest';
import { hasBrowser } from '../support/browser.ts';
import { releaseOf } from '../support/runtime.ts';
import { button, field, idOf, problemOf, reaches, refresh, useConsole } from './page.ts';

const TEXT = { type: 'string' };
const SECRET = { ...TEXT, 'x-sensitive': true };
const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const echo = (input) => ({ input, steps: [{ id: 'same', value: '${{ input }}' }] });

const WORKFLOWS = {
  order: echo(
    object(
      { item: TEXT, card: { $ref: '#/$defs/card' }, pins: { type: 'array', items: SECRET } },
      { $defs: { card: SECRET } },
    ),
  ),
  mail: echo(
    object({
      to: TEXT,
      body: TEXT,
      on: { ...TEXT, format: 'date' },
      cc: { type: 'array', items: TEXT, default: ['boss@example.com'] },
      footer: { ...TEXT, default: 'Regards' },
      copies: { type: 'integer', default: 2 },
      paper: object({ size: TEXT }, { default: { size: 'A4' } }),
    }),
  ),
  ship: echo(object({ to: TEXT, note: TEXT, speed: { enum: ['slow', 'fast'] }, phone: TEXT })),
  ask: [
    {
      id: 'review',
      approval: { message: 'Is ${{ run.key ?? "it" }} right?', form: object({ ref: TEXT, pin: SECRET }) },
    },
  ],
};

const storageOf = (page) => page.evaluate(() => JSON.stringify([{ ...sessionStorage }, { ...localStorage }]));
const valuesOf = (scope, ...names) => Promise.all(names.map((name) => field(scope, name).inputValue()));

describe.skipIf(!hasBrowser)('forms in a browser', () => {
  const app = useConsole(WORKFLOWS);
  async function started(page) {
    await button(page, 'Start').click();
    await reaches(page, 'completed');
    return (await app.ada.get(`/api/runs/${idOf(page)}`)).body.output;
  }

  test('a start form outlasts Back and a reload, and its sensitive fields are never stored', async () => {
    const page = await app.browser.signIn(app.ada.token, 'runs/new?name=order');
    await field(page, 'item').fill('Lamp');
    await field(page, 'card').fill('card-4111');
    await button(page, 'Add to pins').click();
    await field(page, 'pins 1').fill('pin-9876');
    await page.getByLabel('Run key').fill('K-1');
    await page.getByRole('link', { name: 'Inbox' }).click();
    await page.getByText('Nothing waits').waitFor();
    await page.goBack();
    expect(await valuesOf(page, 'item', 'card', 'pins 1')).toEqual(['Lamp', 'card-4111', 'pin-9876']);
    expect(await storageOf(page)).not.toMatch(/card-4111|pin-9876/);
    await button(page, 'Edit as JSON').click();
    expect(await storageOf(page)).not.toMatch(/card-4111|pin-9876/);

    await page.reload();
    expect(await valuesOf(page, 'item', 'card', 'pins 1')).toEqual(['Lamp', '', '']);
    expect(await page.getByLabel('Run key').inputValue()).toBe('K-1');
    await field(page, 'pins 1').fill('1');
    await button(page, 'Start').click();
    expect(await problemOf(page, 'card')).toContain('Type it again');
    await button(page, 'Leave card empty').click();
    expect(await started(page)).toEqual({ item: 'Lamp', pins: ['1'] });
    await page.getByText('[sensitive] hides data that the catalog marks').first().waitFor();
    await page.goBack();
    expect(await valuesOf(page, 'item')).toEqual(['']);

    await button(page, 'Edit as JSON').click();
    await page.getByRole('textbox', { name: 'Input' }).fill('{"card": "card-41');
    expect(await storageOf(page)).not.toContain('card-41');
  });

  test('a draft reaches nobody else, and waits for a person whose token is replaced', async () => {
    const brief = await app.server.user('brief');
    const page = await app.browser.signIn(brief.token, 'runs/new?name=order');
    async function signInAs({ token }) {
      await page.getByLabel('Token').fill(token);
      expect(await storageOf(page)).toBe('[{},{}]');
      await button(page, 'Sign in').click();
    }
    await field(page, 'item').fill('Lamp');
    await app.here.call('token', 'revoke', 'brief');
    await refresh(page);
    await signInAs(await app.server.user('brief'));
    expect(await valuesOf(page, 'item')).toEqual(['Lamp']);
    await button(page, 'Sign out').click();
    await signInAs(app.grace);
    expect(await valuesOf(page, 'item')).toEqual(['']);
  });

  test('an approval keeps its form and comment when new waits push it off the page, and over a reload', async () => {
    const run = await app.admin.run('ask', {}, { key: 'first' });
    const page = await app.browser.signIn(app.ada.token, 'inbox');
    const card = page.getByRole('article').filter({ hasText: 'Is first right?' });
    await field(card, 'ref').fill('R-1');
    await field(card, 'pin').fill('pin-9876');
    await card.getByLabel('Comment').fill('Half a th');
    const keys = Array.from({ length: 50 }, (_, index) => `later ${index}`);
    await Promise.all(keys.map((key) => app.admin.run('ask', {}, { key })));
    await refresh(page);
    await page.getByRole('link', { name: 'Older' }).waitFor();
    await page.keyboard.type('ought');
    expect(await card.getByLabel('Comment').inputValue()).toBe('Half a thought');
    expect(await storageOf(page)).not.toContain('pin-9876');

    await page.getByRole('link', { name: 'Older' }).click();
    await page.reload();
    await field(card, 'pin').fill('1');
    await button(card, 'Approve').click();
    await card.getByText('Approved by ada.').waitFor();
    const { output } = (await app.admin.get(`/api/runs/${run.id}?wait=1m&reveal=true`)).body;
    expect(output).toEqual({ by: 'ada', comment: 'Half a thought', data: { ref: 'R-1', pin: '1' } });

    await page.reload();
    await page.getByText('No waits are left on this page').waitFor();
    expect(await storageOf(page)).not.toContain('Half');
  });

  test('the tool gets what the form shows: no stray line break, and no default that was removed', async () => {
    const permissions = ['clipboard-read', 'clipboard-write'];
    const page = await app.browser.signIn(app.ada.token, 'runs/new?name=mail', { permissions });
    await field(page, 'to').focus();
    await page.evaluate(() => navigator.clipboard.writeText('kim\r\n'));
    await page.keyboard.press('ControlOrMeta+V');
    await page.keyboard.press('Enter');
    await field(page, 'body').fill('One');
    await page.keyboard.press('Shift+Enter');
    await page.keyboard.type('two\nthree');
    await button(page, 'Remove cc').click();
    await field(page, 'footer').fill('');
    await field(page, 'copies').fill('');
    await field(page, 'on').fill('31/01/2027');
    await button(page, 'Start').click();
    expect(await problemOf(page, 'copies')).toBe('This cannot be empty. Its default is 2.');
    await field(page, 'copies').fill('1');
    await button(page, 'Start').click();
    expect(await problemOf(page, 'on')).toContain('such as 2027-01-31');
    await field(page, 'on').fill('');
    expect(await button(page, 'Remove paper').count()).toBe(0);
    const typed = { to: 'kim', body: 'One\ntwo\nthree', cc: [], footer: '', copies: 1, paper: { size: 'A4' } };
    expect(await started(page)).toEqual(typed);
  });

  test('a deploy that changes the form keeps what fits, and shows what does not', async () => {
    const page = await app.browser.signIn(app.ada.token, 'runs/new?name=ship');
    await field(page, 'to').fill('Oslo');
    await field(page, 'note').fill('Ring twice.');
    await field(page, 'speed').selectOption('fast');
    await field(page, 'phone').fill('phone-555');
    const ship = echo(object({ from: { ...TEXT, default: 'Rome' }, phone: SECRET, speed: TEXT, to: TEXT }));
    expect((await app.here.text('deploy', await releaseOf({ ...WORKFLOWS, ship }))).code).toBe(0);
    await field(page, 'from').waitFor();
    await page.getByText('note Ring twice.').waitFor();
    await expect.poll(() => storageOf(page)).not.toContain('phone-555');
    expect(await started(page)).toEqual({ from: 'Rome', phone: 'phone-555', speed: 'fast', to: 'Oslo' });
  });
});
