// Which test files run: `--mode fast`, `--mode standard` or `--mode slow`, as package.json's scripts say. Without a
// mode, every file that needs neither Temporal nor a real model can be named.
import { availableParallelism } from 'node:os';
import { relative } from 'node:path';
import picomatch from 'picomatch';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const ALL = 'test/**/*.test.ts';
const INSTALLED = '**/node_modules/**';
const TEMPORAL = 'test/temporal/*.test.ts';
const REAL_MODEL = 'test/model/*.test.ts';
/** These have a command of their own, which starts what they need. */
const SEPARATE = [TEMPORAL, REAL_MODEL];

/** What must hold on every host, and so runs again on Temporal. */
const CONTRACT = [
  'test/engine/{card,exclusion,failures,kept-writes,steps,uncertain-calls,waits}.test.ts',
  'test/engine/agent/{budgets,handoffs,loop,policies}.test.ts',
  'test/engine/chat/conversations.test.ts',
  'test/runtime/core/rollout/hosts.test.ts',
];

/**
 * Installing the package, playing the GitHub workflow, type-checking copies of the source, very large catalogs,
 * thousands of generated cases, and the longest scenarios with real processes.
 */
const SLOW = [
  'test/project/{dev-agent,docs-extending,package,story}.test.ts',
  'test/gitops/{deploy/follow,proposals/conflicts}.test.ts',
  'test/runtime/embedded/{poison,queues}.test.ts',
  'test/server/backlog.test.ts',
  'test/runtime/core/rollout/tally.test.ts',
  'test/compiler/large.test.ts',
  'test/compiler/{fuzz,incremental/reuse,incremental/recheck}.test.ts',
  'test/compiler/check/{contract,expression}-properties.test.ts',
  'test/engine/{executions,step-combinations}.test.ts',
  'test/review/diff/{data-flow,generated,library}.test.ts',
];

/** Files that spend their time starting processes, servers and browsers. */
const END_TO_END = [
  'test/{commands,console,editor,project,runtime,server}/**',
  'test/cli/{closed-pipes,every-command,templates}.test.ts',
  'test/compiler/incremental/cache.test.ts',
  'test/engine/{agent,chat}/crashes.test.ts',
  'test/gitops/**/{api,browser}.test.ts',
  'test/interop/handler.test.ts',
  'test/sensitive/{masks,canary/leaks}.test.ts',
  'test/testing/recorded-secrets.test.ts',
];

function filesOf(mode: string): { include: string[]; exclude?: string[] } {
  // `npm run test:temporal` sets TEST_TEMPORAL to the address of a server that it has started.
  if (process.env.TEST_TEMPORAL) return { include: [...CONTRACT, TEMPORAL] };
  // `npm run test:model` sets TEST_MODEL. Its short form leaves out the tests of the larger model.
  if (process.env.TEST_MODEL === 'short')
    return { include: [REAL_MODEL], exclude: ['test/model/{default-model,support}.test.ts'] };
  if (process.env.TEST_MODEL) return { include: [REAL_MODEL] };
  if (mode === 'slow') return { include: SLOW };
  if (mode === 'fast') return { include: [ALL], exclude: [INSTALLED, ...SEPARATE, ...SLOW, ...END_TO_END] };
  return {
    include: [ALL],
    exclude: mode === 'standard' ? [INSTALLED, ...SEPARATE, ...SLOW] : [INSTALLED, ...SEPARATE],
  };
}

/** Starts the longest files first, so that none of them is left to run alone at the end. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isLong = picomatch([...SLOW, 'test/temporal/{workers,conversations,queues,authority}.test.ts']);
    const rank = ({ moduleId }: TestSpecification): number => {
      const path = relative(import.meta.dirname, moduleId);
      // This file wakes all of its runs at once, and a server that is short of processor time then loses activities.
      if (path === 'test/temporal/stored-runs.test.ts') return 2;
      return isLong(path) ? 0 : 1;
    };
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig(({ mode }) => ({
  test: {
    ...filesOf(mode),
    globalSetup: ['test/support/setup.ts'],
    // A worker loads and optimises the sources once, for all the files that it runs.
    isolate: false,
    setupFiles: ['test/support/each-file.ts'],
    // One more than there are cores, since many tests wait for a timer or for another process.
    // A real model takes every core by itself.
    maxWorkers: process.env.TEST_MODEL ? 1 : availableParallelism() + 1,
    sequence: { sequencer: LongestFirst },
    // Generous, since a test starts real processes and must not fail on a busy machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000 } },
    // Node imports a release and the package as they were built.
    server: { deps: { external: [/runtime\.mjs$/, /\/lib\/[^/]+\.js$/] } },
  },
}));
