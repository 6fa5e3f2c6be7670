import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll } from 'vitest';
import { catalog, folder, tenon } from '../support/command.ts';

const openOnTemporal = async (release) => (await import('../temporal/support.ts')).libraryOn(release);

async function openEmbedded(release) {
  const { open } = await import(pathToFileURL(join(release, 'runtime.mjs')).href);
  return open({ state: folder() });
}

/** Logs each call, then waits for a while or for the call that it `meets`, fails for its first `fails` calls or the one at `failsAt`, or gives `n` back. */
const HANDLER = `
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
const counts = new Map();
export default async ({ name, n = 0, wait = 0, fails = 0, code = 'boom', uncertain = false, failsAt, meets }, ctx) => {
  const log = (event) => appendFileSync(LOG + ctx.runId, JSON.stringify({ event, name, n, key: ctx.idempotencyKey }) + '\\n');
  const count = (counts.get(ctx.runId + name) ?? 0) + 1;
  counts.set(ctx.runId + name, count);
  log('call');
  while (meets && !counts.has(ctx.runId + meets)) await sleep(5, null, { signal: ctx.signal });
  if (wait) await sleep(wait, null, { signal: ctx.signal });
  if (count <= fails || count === failsAt) throw Object.assign(new Error(name + ' failed'), { code, uncertain });
  log('done');
  return { n };
};`;

/** In milliseconds: a call this long outlasts several quick ones. */
export const SLOW = process.env.TEST_TEMPORAL ? 3_000 : 300;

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
    for (const command of ['lock', 'build']) {
      const { code, stdout, stderr } = await tenon(directory, [command]);
      if (code !== 0) throw new Error(stdout + stderr);
    }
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
    workflow(yaml) {
      const name = `w${Object.keys(files).length}`;
      files[`workflows/${name}.yaml`] = yaml.replaceAll('{{', '${{');
      return async (input = {}) => withLog(await library.run(name, input));
    },
  };
}
