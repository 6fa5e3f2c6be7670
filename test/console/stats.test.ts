import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasBrowser, openBrowser } from '../support/browser.ts';
import { catalog, tenon, write } from '../support/command.ts';
import { lockAndBuild } from '../support/release.ts';
import { ADMIN, serve } from '../support/server.ts';

const SLOW = {
  description: 'Takes a while.',
  effect: 'read',
  input: { type: 'object', properties: { hold: { type: 'boolean' } } },
  handler: './slow.js',
};
const flowWith = (tool) => ({
  input: { type: 'object', required: ['hold'], properties: { hold: { type: 'boolean' } } },
  steps: [
    { id: 'group', steps: [{ id: 'call', tool, with: { hold: '${{ input.hold }}' } }] },
    {
      id: 'pick',
      for_each: Array.from({ length: 100 }, (_, at) => at),
      by: '${{ item }}',
      split: [
        { id: 'most', weight: 70, value: 1 },
        { id: 'few', weight: 30, value: 2 },
      ],
    },
  ],
});

describe.runIf(hasBrowser)('stats and releases in a browser', () => {
  const root = catalog({
    'tenon.yaml': 'policies: [{ name: held, tools: [old], if: input.hold == true, then: approve }]',
    'tools/old.yaml': SLOW,
    'tools/new.yaml': SLOW,
    'tools/slow.js': 'export default () => new Promise((done) => setTimeout(done, 30, {}));',
    'workflows/w.yaml': flowWith('old'),
  });
  let server, browser, page, first, second, stats;
  const bars = (name) => page.getByRole('region', { name }).locator('.bars li');

  async function deploy(tool) {
    write(root, { 'workflows/w.yaml': flowWith(tool) });
    await lockAndBuild(root);
    expect((await tenon(root, ['deploy', 'dist'])).stderr).toBe('');
  }

  beforeAll(async () => {
    await lockAndBuild(root);
    server = await serve(root, 'dist/runtime.mjs');
    await server.admin.run('w', { hold: false });
    first = await server.admin.run('w', { hold: true });
    await server.admin.run('w', { hold: true });
    await deploy('new');
    second = await server.admin.run('w', { hold: false });
    await deploy('old');
    await server.admin.post(`/api/waits/${first.waiting[0].id}/approve?wait=1m`);
    [stats] = (await server.admin.get('/api/stats')).body.workflows;
    browser = await openBrowser(server.url);
    page = await browser.signIn(ADMIN, 'stats?name=w');
    await bars('Slowest steps').first().waitFor();
  }, 120_000);
  afterAll(async () => {
    await browser.close();
    await server.stop();
    expect(browser.faults).toEqual([]);
  });

  test("a step that was held is among the slowest, and its group's wait is no work", async () => {
    const [group, ...calls] = stats.steps;
    const held = calls.find(({ target }) => target === 'old');
    expect([held.people.count, group.people]).toEqual([1, held.people]);
    for (const { time, people, time_without_people: rest } of [group, held])
      expect([rest.count, rest.total]).toEqual([time.count, time.total - people.total]);
    expect(await bars('Slowest steps').filter({ hasText: 'call (tool old' }).count()).toBe(1);
    expect(await bars('Waiting for people').filter({ hasText: 'group' }).count()).toBe(1);
  });

  test('the shares of a split in a loop are those of the times taken', async () => {
    const [most, few] = stats.splits[0].arms;
    const text = `${most.taken} (${Number(((100 * most.taken) / 300).toPrecision(3))}%)`;
    expect([most.runs, few.runs, most.taken + few.taken, most.taken > few.taken]).toEqual([3, 3, 300, true]);
    expect(await bars('The arms of pick').first().textContent()).toContain(text);
    expect((await tenon(root, ['stats'])).stdout).toContain(text);
  });

  test('the rows of a step whose tool changed name their releases, and the page filters by one', async () => {
    const id = second.release.slice(0, 12);
    await page.getByText(`call (tool new, on ${id})`).waitFor();
    expect((await tenon(root, ['stats'])).stdout).toMatch(new RegExp(`call +tool new .* on ${id}`));
    await page.getByLabel('All releases').selectOption(id);
    await bars('Slowest steps').getByText('call', { exact: true }).waitFor();
    expect(await bars('Waiting for people').count()).toBe(0);
  });

  test('a release that was deployed again counts its runs once', async () => {
    await page.getByRole('link', { name: 'Releases' }).click();
    await page.getByText('see #3').waitFor();
    expect(await page.locator('tbody td:last-child').allTextContents()).toEqual([
      '1 (waiting, running)',
      '0',
      'see #3',
    ]);
  });
});
