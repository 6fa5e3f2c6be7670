import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { hasBrowser, openBrowser } from '../support/browser.ts';
import { catalog, folder, ROOT, TENON } from '../support/command.ts';
import { ADMIN, serve } from '../support/server.ts';
import { GITHUB_SECRET, STANDARD_SECRET } from '../support/webhooks.ts';

const SCREENS = [
  ['a desktop', { viewport: { width: 1360, height: 800 } }],
  ['a phone', { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true }],
];

/** Whether the middle of an element's upper and lower edges is on the screen, with nothing over it. */
function isUncovered(element) {
  const { x, width, top, bottom } = element.getBoundingClientRect();
  return [top + 4, bottom - 4].every((y) => element.contains(document.elementFromPoint(x + width / 2, y)));
}

function served(start) {
  const site = {};
  beforeAll(async () => {
    site.server = await start();
    site.browser = await openBrowser(site.server.url);
  });
  afterEach(() => site.browser.closePages());
  afterAll(async () => {
    await site.browser.close();
    await site.server.stop('SIGTERM');
    expect(site.browser.faults).toEqual([]);
  });
  return (address, options) => site.browser.signIn(ADMIN, `catalog/workflow/${address}`, options);
}

describe.runIf(hasBrowser)('the graph of fix_bug', () => {
  const env = { TENON_TOKEN: ADMIN, GITHUB_HOOK_SECRET: GITHUB_SECRET, CI_HOOK_SECRET: STANDARD_SECRET };
  const open = served(() => serve(ROOT, TENON, { env, args: ['--state', join(folder(), 'state')] }));
  const inView = (locator) => expect.poll(() => locator.evaluate(isUncovered), { timeout: 30_000 }).toBe(true);

  test.each(SCREENS)('on %s, it opens at its start, and shows what is chosen in full', async (_, screen) => {
    const page = await open('fix_bug', screen);
    const trigger = page.getByRole('button', { name: 'POST /hooks/fix_bug' }).first();
    await inView(trigger);
    await trigger.click();
    await inView(page.getByLabel('Details of POST').getByText("label.name == 'bug')").locator('..'));
    for (const step of ['review', 'close']) {
      await page.getByLabel('Go to a step').selectOption(step);
      await inView(page.getByLabel(`Details of ${step}`));
      await inView(page.getByRole('button', { name: step, exact: true }));
    }
  });

  test('the list of steps comes before the steps for the keyboard', async () => {
    const page = await open('fix_bug');
    await page.getByLabel('Go to a step').waitFor();
    await page.getByRole('link', { name: 'Start a run' }).press('Tab');
    expect(await page.locator(':focus').getAttribute('aria-label')).toBe('Go to a step');
  });
});

describe.runIf(hasBrowser)("a definition's page", () => {
  const long = Array.from({ length: 20 }, (_, at) => `input.n != ${at}`).join(' && ');
  const secret = { type: 'string', 'x-sensitive': true };
  const properties = {
    n: { type: 'number' },
    cards: { type: 'array', uniqueItems: true, items: { ...secret, maxLength: 19 } },
    keys: { type: 'object', additionalProperties: secret },
    either: { anyOf: [secret, { type: 'integer', minimum: 3 }] },
    tree: { $ref: '#/$defs/tree' },
    nothing: { type: 'null' },
    size: { type: ['string', 'null'], enum: ['s', null] },
  };
  const $defs = { tree: { type: 'array', items: { $ref: '#/$defs/tree' } } };
  const states = [
    { id: 'one', value: 1, next: [{ if: long, to: 'two' }, { to: 'two' }] },
    { id: 'two', switch: [{ id: 'arm', if: long, value: 1 }] },
  ];
  const w = { input: { type: 'object', required: ['n'], properties, $defs }, steps: [{ id: 'life', max: 3, states }] };
  const open = served(() => serve(catalog({ 'workflows/w.yaml': w }), TENON));

  test('the label of an arrow leads to its whole condition', async () => {
    const page = await open('w');
    for (const step of ['one', 'arm']) {
      await page.locator(`[data-owner="${step}"] text`).first().click();
      expect(await page.getByLabel(`Details of ${step}`).textContent()).toContain(long);
    }
  });

  test('a contract has the marks and limits of items, and names null once', async () => {
    const page = await open('w');
    const rows = page.getByRole('region', { name: 'Input' }).locator('> ul > li');
    await rows.first().waitFor();
    expect((await rows.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim()).sort()).toEqual([
      'cards list of string optional no item twice each item string sensitive at most 19 characters',
      'either see the schema optional option 1 string sensitive option 2 integer at least 3',
      'keys object optional each field string sensitive',
      'n number',
      'nothing null optional',
      'size "s" | null optional',
      expect.stringMatching(/^tree list of .* Show 1 field$/),
    ]);
  });
});
