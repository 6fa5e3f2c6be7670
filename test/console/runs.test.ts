import { describe, expect, test } from 'vitest';
import { hasBrowser } from '../support/browser.ts';
import { act, releaseOf, step } from '../support/runtime.ts';
import { button, field, PHONE, useConsole } from './page.ts';

const WORKFLOWS = {
  many: {
    input: {
      type: 'object',
      required: ['items'],
      properties: { items: { type: 'array', items: { type: 'integer' } } },
    },
    steps: [
      { id: 'sane', check: 'true', message: 'The list is empty.' },
      { id: 'each', for_each: '${{ input.items }}', check: 'item != 350', message: 'No `price` for ${{ item }}.' },
    ],
  },
  again: [
    { id: 'sure', check: 'error != null', message: 'It went wrong.', retry: { delay: '1ms', errors: ['check'] } },
  ],
  stuck: [step('reserve', { undo: act('free', { fail: true }) }), { id: 'no', check: 'run.key != null' }],
  plain: [{ id: 'one', value: 1 }],
};

describe.skipIf(!hasBrowser)('finding things in a browser', () => {
  const app = useConsole(WORKFLOWS);

  test('the one item that failed among hundreds is a tap away', async () => {
    const run = await app.ada.run('many', { items: Array.from({ length: 400 }, (_, index) => index + 1) });
    const page = await app.browser.signIn(app.ada.token, `runs/${run.id}`, PHONE);
    await page.getByRole('alert').locator('code', { hasText: 'price' }).waitFor();
    await button(page, 'Show each[349] in the timeline').tap();
    await page.reload();
    await field(page, 'Timeline').getByText('No price for 350.').waitFor();
    expect(await page.locator('.span').count()).toBe(1);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);

    await page.getByText('or fail').first().waitFor({ state: 'attached' });
    await button(page, 'Show every outcome').tap();
    await field(page, 'Timeline').getByRole('button', { name: /sane/ }).tap();
    await field(page, 'Timeline').getByText('Completed').waitFor();
    expect(await field(page, 'Timeline').getByText('The list is empty.').count()).toBe(0);
  });

  test('the command line gives the message of a check only for the attempt that failed', async () => {
    const run = await app.ada.run('again');
    expect(run.status).toBe('completed');
    expect((await app.here.text('runs', run.id)).stdout.match(/It went wrong/g)).toHaveLength(1);
  });

  test('runs are found by id, by a name that is not on the page, and by a workflow that is gone', async () => {
    const run = await app.grace.run('stuck');
    await Promise.all(Array.from({ length: 50 }, () => app.admin.run('plain')));
    expect((await app.here.text('deploy', await releaseOf({ plain: WORKFLOWS.plain }))).code).toBe(0);
    const page = await app.browser.signIn(app.ada.token);
    const rows = page.locator('tbody tr');
    for (const [label, text] of [
      ['Run id or key', run.id.slice(0, 8)],
      ['Started by', 'grace'],
      ['Workflow', 'stuck'],
    ]) {
      await rows.nth(49).waitFor();
      await field(page, label).fill(text);
      await rows
        .filter({ hasText: run.id.slice(0, 8) })
        .getByText('1 undo failed')
        .waitFor();
      expect(await rows.count()).toBe(1);
      await field(page, label).fill('');
    }
    expect((await app.here.text('runs', '--name', 'stuck')).stdout).toContain('1 undo failed');
  });
});
