// Runs the tests that need Temporal: npm run test:temporal -- [VITEST ARGUMENTS]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { withTemporal } from './temporal-server.ts';

/** The server deletes a closed workflow only once these queues have noted its end, by default twice a minute. */
const settings = ['transfer', 'visibility'].map((queue) => `history.${queue}ProcessorUpdateAckInterval="500ms"`);

process.exitCode = await withTemporal(
  async (address) => {
    const args = ['node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2)];
    const tests = spawn(process.execPath, args, { stdio: 'inherit', env: { ...process.env, TEST_TEMPORAL: address } });
    const [code] = await once(tests, 'close');
    return code ?? 1;
  },
  { settings },
);
