// Ways to use a page of the console.
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { openBrowser } from '../support/browser.ts';
import { place, releaseOf } from '../support/runtime.ts';
import { serve } from '../support/server.ts';

export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

export const button = (scope, name) => scope.getByRole('button', { name, exact: true });
export const field = (scope, name) => scope.getByLabel(name, { exact: true });
export const reaches = (page, status) => field(page, 'Status').getByText(status).waitFor();
export const idOf = (page) => page.url().split('/').at(-1);
/** Waits until the field is marked as wrong, and gives the text that describes it. */
export async function problemOf(page, name) {
  const wrong = field(page, name).and(page.locator('[aria-invalid="true"]'));
  return page.locator(`[id="${await wrong.getAttribute('aria-describedby')}"]`).textContent();
}

/** Loads the lists again, as coming back to the tab does, so that a test need not wait for their next turn. */
export const refresh = (page) => page.evaluate(() => dispatchEvent(new Event('visibilitychange')));

/** The server gets the next request to this address and acts on it, but the page gets `reply` or a broken connection. */
export function loseReply(page, url, reply?) {
  let isLost = false;
  return page.route(url, async (route) => {
    if (isLost || route.request().method() !== 'POST') return route.fallback();
    isLost = true;
    await route.fetch();
    await (reply ? route.fulfill(reply) : route.abort());
  });
}

/** Serves the workflows to a browser, for the tests of one `describe`. Ada and Grace are in finance. */
export function useConsole(workflows) {
  const app = {};
  beforeAll(async () => {
    app.here = place(await releaseOf(workflows));
    app.server = await serve(app.here.cwd, app.here.bundle);
    app.admin = app.server.admin;
    app.browser = await openBrowser(app.server.url);
    for (const name of ['ada', 'grace']) app[name] = await app.server.user(name, '--role', 'finance');
  });
  afterEach(async () => {
    await app.browser.closePages();
    for (const { id } of (await app.admin.get('/api/runs?status=waiting&limit=500')).body) {
      await app.admin.post(`/api/runs/${id}/cancel?wait=1m`);
    }
    expect(app.browser.faults.splice(0)).toEqual([]);
  });
  afterAll(() => Promise.all([app.browser?.close(), app.server?.stop()]));
  return app;
}
