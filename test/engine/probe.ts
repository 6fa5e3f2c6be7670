import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll } from 'vitest';
import { catalog, folder } from '../support/command.ts';
import { lockAndBuild } from '../support/release.ts';

const openOnTemporal = async (release) => (await import('../temporal/support.ts')).libraryOn(release);

async function openEmbedded(release) {
  const { open } = await import(pathToFileURL(join(release, 'runtime.mjs')).href);
  return open({ state: folder() });
}

/**
 * Logs each call, and gives `n` back. Before that, a call waits until the call that it `meets` has begun, the call that
 * it `outlasts` is done, the test has released it if it is `held`, and `wait` milliseconds have passed. It fails for
 * its first `fails` calls, or for the one at `failsAt`.
 */
const HANDLER = `
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
const counts = new Map();
const done = new Set();
export default async ({ name, n = 0, wait = 0, fails = 0, code = 'boom', uncertain = false, failsAt, meets, outlasts, held }, ctx) => {
  const log = (event) => appendFileSync(LOG + ctx.runId, JSON.stringify({ event, name, n, key: ctx.idempotencyKey }) + '\\n');
  const count = (counts.get(ctx.runId + name) ?? 0) + 1;
  counts.set(ctx.runId + name, count);
  log('call');
  const isWaiting = () =>
    (meets && !counts.has(ctx.runId + meets)) ||
    (outlasts && !done.has(ctx.runId + outlasts)) ||
    (held && !existsSync(LOG + ctx.runId + '.released'));
  while (isWaiting()) await sleep(5, null, { signal: ctx.signal });
  if (wait) await sleep(wait, null, { signal: ctx.signal });
  if (count <= fails || count === failsAt) throw Object.assign(new Error(name + ' failed'), { code, uncertain });
  log('done');
  done.add(ctx.runId + name);
  return { n };
};`;

/** A timeout that leaves a call the time to begin. */
export const BRIEF = process.env.TEST_TEMPORAL ? '4s' : '1s';

const integer = { type: 'integer' };
const tool = (extra) => ({
  handler: './probe.js',
  input: {
    type: 'object',
    required: ['name'],
    properties: {
      name: { type: 'string' },
      n: integer,
      wait: integer,
      fails: integer,
      failsAt: integer,
      code: { type: 'string' },
      uncertain: { type: 'boolean' },
      meets: { type: 'string' },
      outlasts: { type: 'string' },
      held: { type: 'boolean' },
    },
  },
  output: { type: 'object', required: ['n'], properties: { n: integer } },
  ...extra,
});

/** Workflows that tests add while they are collected, built into one release and run on the embedded host or on Temporal. */
export function probeCatalog(files = {}) {
  const logs = `${folder()}/`;
  let library;
  beforeAll(async () => {
    const directory = catalog({
      'tools/probe.js': `const LOG = ${JSON.stringify(logs)};${HANDLER}`,
      'tools/read.yaml': tool({ effect: 'read' }),
      'tools/write.yaml': tool({}),
      'tools/put.yaml': tool({ idempotent: true }),
      'tools/stubborn.yaml': tool({ retry: { attempts: 3, delay: '1ms' } }),
      'tools/guarded.yaml': tool({ lock: 'guard' }),
      ...files,
    });
    await lockAndBuild(directory);
    const release = join(directory, 'dist');
    library = process.env.TEST_TEMPORAL ? await openOnTemporal(release) : await openEmbedded(release);
  });
  afterAll(() => library?.close());

  const withLog = (run) => {
    const text = existsSync(logs + run.id) ? readFileSync(logs + run.id, 'utf8') : '';
    const log = text
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    const calls = log.filter(({ event }) => event === 'call');
    return { ...run, log, calls, names: calls.map(({ name }) => name) };
  };
  return {
    library: () => library,
    withLog,
    /** Lets a run's `held` calls go on. */
    release: ({ id }) => writeFileSync(`${logs}${id}.released`, ''),
    workflow(yaml) {
      const name = `w${Object.keys(files).length}`;
      files[`workflows/${name}.yaml`] = yaml.replaceAll('{{', '${{');
      const run = async (input = {}) => withLog(await library.run(name, input));
      return Object.assign(run, { start: (input = {}) => library.start(name, input) });
    },
  };
}
