import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromiumPath } from '../../scripts/chromium.ts';
import { buildIfChanged } from './build.ts';

/** Builds the package if need be, and gives the tests one scratch folder that holds their cache too. */
export default function setup() {
  buildIfChanged();
  if (!chromiumPath()) console.warn("The console's browser tests are skipped. Install chromium, or set CHROMIUM.");
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'tenon-test-')));
  process.env.TEST_SCRATCH = scratch;
  process.env.XDG_CACHE_HOME = join(scratch, 'cache');
  // Node reads these certificates at every start, which can triple the time that a start takes. Only npm needs them.
  if (process.env.NODE_EXTRA_CA_CERTS) process.env.npm_config_cafile ??= process.env.NODE_EXTRA_CA_CERTS;
  delete process.env.NODE_EXTRA_CA_CERTS;
  // No test may depend on this machine's proxy, or send anything through it. Only npm keeps it, to reach its registry.
  for (const [name, setting] of Object.entries({
    http_proxy: 'proxy',
    https_proxy: 'https_proxy',
    no_proxy: 'noproxy',
  })) {
    const value = process.env[name] || process.env[name.toUpperCase()];
    if (value) process.env[`npm_config_${setting}`] ??= value;
  }
  for (const name of Object.keys(process.env)) {
    if (/^(https?|all|no|node_use_env)_proxy$/i.test(name)) delete process.env[name];
  }
  return () => {
    rmSync(scratch, { recursive: true, force: true });
    if (!process.env.TEST_TEMPORAL && !process.env.TEST_MODEL)
      console.log('`npm test`, `test:slow`, `test:temporal` and `test:model` together run every test.');
  };
}
