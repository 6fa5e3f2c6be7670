import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { hasBrowser, openBrowser } from '../../support/browser.ts';
import { folder, git, TENON, write } from '../../support/command.ts';
import { ADMIN, serve } from '../../support/server.ts';

const [SETTINGS, FLOW] = ['tenon.yaml', 'workflows/w.yaml'];
const FILES = {
  [SETTINGS]: 'vars:\n  hosts:\n    # Until May.\n    - one # slow\n    - two # fast\n  limits: { low: 1, high: 9 }\n',
  [FLOW]: `steps:
  - { id: a, value: 1 }
  - { id: b, value: 2 }
  - { id: c, value: 3 }
  - id: life
    max: 5
    states:
      - id: look
        value: 1
        next:
          - { if: steps.a > 5, to: pay }
          - { to: close }
      - { id: pay, value: 1 }
      - { id: close, value: 1 }
`,
};

describe.runIf(hasBrowser)('a proposal in a browser, while commits land and replies are lost', () => {
  const root = folder(FILES);
  let server;
  let browser;
  let page;
  const button = (name) => page.getByRole('button', { name, exact: true });
  const field = (name) => page.getByLabel(name, { exact: true });
  const report = () => page.getByRole('region', { name: 'Your change' });
  const sees = (text) => report().getByText(text).first().waitFor();
  const current = (file) => readFileSync(join(root, file), 'utf8');

  /** A colleague's commit, which the page has noticed on return. */
  async function commit(files) {
    write(root, files);
    git(root, 'commit', '--allow-empty', '-am', 'Meanwhile');
    await page.evaluate(() => dispatchEvent(new Event('visibilitychange')));
    await page.getByText(`on commit ${git(root, 'rev-parse', 'HEAD').slice(0, 12)}`).waitFor();
  }
  const change = (file, from, to) => commit({ [file]: current(file).replace(from, to) });

  async function save(branch) {
    await field('Commit message').fill('Mine');
    await page.getByLabel('Branch').fill(branch);
    await button('Save to a new branch').click();
  }

  async function saved(branch, file) {
    await save(branch);
    await sees(`Saved to proposal/${branch}`);
    return `${git(root, 'show', `proposal/${branch}:${file}`)}\n`;
  }

  beforeAll(async () => {
    git(root, 'init');
    git(root, 'add', '.');
    git(root, 'commit', '-m', 'Start');
    server = await serve(root, TENON, { args: ['--watch'] });
    browser = await openBrowser(server.url);
  });
  beforeEach(async () => {
    page = await browser.signIn(ADMIN, 'catalog/workflow/w/edit?step=look');
    await commit(FILES);
  });
  afterEach(() => browser.closePages());
  afterAll(async () => {
    await browser.close();
    await server.stop('SIGTERM');
    expect(browser.faults).toEqual([]);
  });

  test('a list and a mapping are merged, and a replaced item passes on no comment', async () => {
    await field('limits').fill('low: 2\nhigh: 9');
    await field('hosts').fill('- mine\n- two');
    await field('hosts').evaluate((area) => area.setSelectionRange(6, 6));
    await commit({ [SETTINGS]: current(SETTINGS).replace('fast\n', 'fast\n    - theirs\n').replace('9', '8') });
    await expect.poll(() => field('hosts').inputValue(), { timeout: 30_000 }).toBe('- mine\n- two\n- theirs');
    await page.keyboard.type('r');
    expect(await saved('merged', SETTINGS)).toBe(
      'vars:\n  hosts:\n    - miner\n    - two # fast\n    - theirs\n  limits: { low: 2, high: 8 }\n',
    );
  });

  test('a conflict shows both sides and bars saving, across a reload too, until one is chosen', async () => {
    await field('limits').fill('low: 2\nhigh: 9');
    await change(SETTINGS, 'low: 1, high: 9', 'low: 3, high: 8');
    await page.reload();
    await sees('cannot be merged');
    expect(await report().getByRole('alert').textContent()).toMatch(/Theirslow: 3.*Yourslow: 2/s);
    expect(await button('Save to a new branch').isDisabled()).toBe(true);
    await button('Use yours').click();
    expect(await saved('overruled', SETTINGS)).toContain('{ low: 2, high: 8 }');
  });

  test("an order of steps does not undo a colleague's", async () => {
    await button('Move a').press('ArrowDown');
    await change(FLOW, /(.*id: b.*\n)(.*id: c.*\n)/, '$2$1');
    await sees('a, c, b, life');
    expect(await button('Save to a new branch').isDisabled()).toBe(true);
    await button('Keep theirs').click();
    await button('Move a').press('ArrowDown');
    await change(FLOW, /$/, '  - { id: d, value: 4 }\n');
    expect((await saved('order', FLOW)).match(/(?<=^ {2}- \W*id: )\w+/gm)).toEqual(['c', 'a', 'b', 'life', 'd']);
  });

  test('an edit follows its transition, and typing goes on while the commit lands', async () => {
    await field('Condition of transition 1, to pay').fill('steps.a > 50');
    await field('Timeout').fill('1');
    await change(FLOW, 'next:\n', 'next:\n          - { if: steps.a > 5, to: close }\n');
    await field('Condition of transition 2, to pay').waitFor();
    await page.keyboard.type('5s');
    expect(await saved('transition', FLOW)).toBe(
      current(FLOW).replace('5, to: pay', '50, to: pay').replace('- { to: close }\n', '$&        timeout: 15s\n'),
    );
  });

  test('a save whose reply is lost is reported as unknown, and found after a reload and a new commit', async () => {
    await field('limits').fill('low: 2');
    await page.route('**/api/proposals', (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await save('lost');
    await sees('It is not known whether proposal/lost was saved');
    const made = git(root, 'rev-parse', 'proposal/lost');
    await change(SETTINGS, 'fast', 'quick');
    await page.reload();
    await button('Send again').click();
    await report().getByRole('heading', { name: 'Saved to proposal/lost' }).waitFor();
    expect(git(root, 'rev-parse', 'proposal/lost')).toBe(made);
  });

  test('what is typed outlasts Back, a reload and a save that is under way', async () => {
    await field('limits').fill('low: 2');
    await field('Commit message').fill('Lower');
    await page.getByLabel('Branch').fill('slow');
    await page.getByRole('link', { name: 'Releases' }).click();
    await page.goBack();
    await page.reload();
    await page.route('**/api/proposals', async (route) => {
      await field('hosts').fill('[later]');
      await field('Commit message').fill('Next');
      await route.continue();
    });
    await button('Save to a new branch').click();
    await sees('Saved to proposal/slow. The edits below are not on that branch.');
    expect(git(root, 'log', '-1', '--format=%s', 'proposal/slow')).toBe('Lower');
    const values = await Promise.all(['limits', 'hosts', 'Commit message'].map((name) => field(name).inputValue()));
    expect(values).toEqual(['low: 1\nhigh: 9', '[later]', 'Next']);
  });

  test('the patch is in no scroll box, and a refusal is in plain words', async () => {
    await page.setViewportSize({ width: 1280, height: 600 });
    await field('Condition').fill('steps.a > 0');
    await sees('+        if: steps.a > 0');
    const scrolling = (panel) =>
      [...panel.querySelectorAll('*')].filter(
        (one) => one.scrollHeight > one.clientHeight + 1 && getComputedStyle(one).overflowY !== 'visible',
      ).length;
    expect(await report().evaluate(scrolling)).toBe(0);
    git(root, 'branch', 'proposal/team/one');
    await save('team');
    await sees('There is a branch proposal/team/one, and git cannot have proposal/team beside it.');
    await page.goto(`${server.url}/#/releases`);
    write(root, { [FLOW]: 'steps: [{ id: a, tool: nothing }]' });
    await page.getByRole('alert').locator('code').getByText('nothing').waitFor();
    expect(await page.getByRole('alert').textContent()).not.toContain('`');
  });
});
