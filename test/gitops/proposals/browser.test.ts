import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasBrowser, openBrowser } from '../../support/browser.ts';
import { git, TENON, write } from '../../support/command.ts';
import { ADMIN, serve } from '../../support/server.ts';
import { ORDER, repository } from './repository.ts';

describe.runIf(hasBrowser)('proposing a change in a browser', () => {
  const { top, root } = repository();
  let server;
  let browser;
  let page;
  const button = (name) => page.getByRole('button', { name, exact: true });
  const sees = (text) => page.getByRole('region', { name: 'Your change' }).getByText(text).first().waitFor();
  const onBranch = (name, file) => `${git(root, 'show', `proposal/${name}:./${file}`)}\n`;

  async function save(branch) {
    await page.getByLabel('Commit message').fill('Change the order');
    await page.getByLabel('Branch').fill(branch);
    await button('Save to a new branch').click();
  }

  beforeAll(async () => {
    server = await serve(root, TENON, { args: ['--watch'] });
    browser = await openBrowser(server.url);
    page = await browser.signIn(ADMIN, 'catalog/workflow/order');
    await page.getByRole('link', { name: 'Propose a change' }).click();
  });
  afterAll(async () => {
    await browser.close();
    await server.stop('SIGTERM');
    expect(browser.faults).toEqual([]);
  });

  test('a step is dragged, and the branch has it in its new place with its comment', async () => {
    await button('Move tax').hover();
    const { x, y } = await button('Move review').boundingBox();
    await page.mouse.down();
    await page.mouse.move(x, y, { steps: 3 });
    await page.mouse.up();
    await save('tax-first');
    await sees('Saved to proposal/tax-first');
    const [, head, review, tax, rest] = /(.*steps:\n)(.*?\n\n)(.*?\n\n)(.*)/s.exec(ORDER);
    expect(onBranch('tax-first', 'workflows/order.yaml')).toBe(head + tax + review + rest);
    expect([git(top, 'status', '--porcelain'), git(top, 'branch', '--show-current')]).toEqual(['', 'main']);
  });

  test('by keyboard, a step moves and keeps the focus, and an error bars saving', async () => {
    await button('Move total').focus();
    for (const key of ['ArrowUp', 'ArrowUp']) await page.keyboard.press(key);
    await sees('Not valid: 1 error');
    await page.getByRole('listitem').filter({ hasText: 'total' }).getByText('tax').waitFor();
    expect(await button('Save to a new branch').isDisabled()).toBe(true);
    for (const key of ['ArrowDown', 'ArrowDown']) await page.keyboard.press(key);
    await page.getByText('total is now 3 of 3.').waitFor({ state: 'attached' });
    await button('Discard all').waitFor({ state: 'detached' });
  });

  test('edits outlast a reload and a new commit, and their text stays text', async () => {
    await page.getByLabel('Run review').uncheck();
    await sees('guard-removed');
    await button('Edit tax').click();
    await page.getByLabel('Fallback', { exact: true }).fill('value: [');
    await sees('is not closed');
    await button('Drop this edit').click();
    await page.getByLabel('Timeout', { exact: true }).fill('<img src=x>');
    await sees('timeout: <img src=x>');
    await page.getByLabel('Timeout', { exact: true }).fill('5s');
    await page.getByLabel('limit', { exact: true }).fill('500');
    await page.reload();
    await save('tax-first');
    await sees('There is already a branch');

    write(root, { 'workflows/order.yaml': `# Orders.\n${ORDER}` });
    git(top, 'commit', '-am', 'Meanwhile');
    await page.getByText('There is a new commit').waitFor();
    await save('no-review');
    await sees('Saved to proposal/no-review');
    const edited = ORDER.replace('review\n', 'review\n    enabled: false\n').replace(
      '10 }}\n',
      '10 }}\n    timeout: 5s\n',
    );
    expect(onBranch('no-review', 'workflows/order.yaml')).toBe(`# Orders.\n${edited}`);
    expect(onBranch('no-review', 'tenon.yaml')).toBe('vars:\n  limit: 500 # euros\n');
  });
});
