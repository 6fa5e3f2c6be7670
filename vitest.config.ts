import { configDefaults, defineConfig } from 'vitest/config';

/** What must hold on every host. */
const CONTRACT = [
  'test/engine/{card,exclusion,failures,kept-writes,steps,uncertain-calls,waits}.test.ts',
  'test/engine/agent/{loop,policies}.test.ts',
];
const TEMPORAL = 'test/temporal/*.test.ts';
const SETUP = 'test/support/setup.ts';

// `npm run test:temporal` sets TEST_TEMPORAL to the address of a server that it has started.
const host = process.env.TEST_TEMPORAL
  ? {
      include: [...CONTRACT, TEMPORAL],
      globalSetup: [SETUP, 'test/temporal/setup.ts'],
      // The files share one worker, and each deploys its own release.
      fileParallelism: false,
    }
  : { include: ['test/**/*.test.ts'], exclude: [...configDefaults.exclude, TEMPORAL], globalSetup: [SETUP] };

export default defineConfig({
  test: {
    ...host,
    // Generous, since a test starts real processes and must not fail on a busy machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Node imports a release and the package as they were built.
    server: { deps: { external: [/runtime\.mjs$/, /\/lib\/[^/]+\.js$/] } },
  },
});
