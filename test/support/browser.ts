import { chromium } from 'playwright-core';
import { chromiumPath } from '../../scripts/chromium.ts';

const executablePath = chromiumPath();

/** Without a browser its tests are skipped, with a warning from setup.ts. */
export const hasBrowser = executablePath !== undefined;

/**
 * Chromium loads the address bar's pop-ups as pages of their own for each window, which costs more than most tests do.
 * The option that turns them off replaces Playwright's, so Playwright's features follow them.
 */
const DISABLED_FEATURES = [
  'WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup',
  'AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose',
  'HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints',
  'PaintHolding,PreconnectToSearch,SuppressFullscreenFromUnfocusedView,ThirdPartyStoragePartitioning',
].join();

export const launchBrowser = () =>
  chromium.launch({ executablePath, args: [`--disable-features=${DISABLED_FEATURES}`] });

/** A browser on a server's console. `faults` gathers what its pages must never do. */
export async function openBrowser(url) {
  const browser = await launchBrowser();
  const faults = [];
  /** With `beside`, it is another tab of that page's browser profile. */
  async function visit(address, { beside, ...options } = {}) {
    const page = await (beside?.context() ?? (await browser.newContext(options))).newPage();
    page.setDefaultTimeout(60_000);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(`dialog: ${dialog.message()}`));
    page.on('request', (request) => request.url().startsWith(url) || faults.push(`request: ${request.url()}`));
    await page.exposeFunction('violated', (directive) => faults.push(`violation: ${directive}`));
    await page.addInitScript(() => addEventListener('securitypolicyviolation', (e) => violated(e.effectiveDirective)));
    await page.goto(`${url}/#/${address}`);
    return page;
  }
  return {
    faults,
    visit,
    /** Opens an address, and signs in there with the keyboard. */
    async signIn(token, address = '', options = {}) {
      const page = await visit(address, options);
      await page.getByLabel('Token').fill(token);
      await page.keyboard.press('Enter');
      await page.getByRole('button', { name: 'Sign out' }).waitFor();
      return page;
    },
    closePages: () => Promise.all(browser.contexts().map((context) => context.close())),
    close: () => browser.close(),
  };
}
