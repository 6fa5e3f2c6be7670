// Two processes work on one state folder and are killed at seeded random moments. Then every run is audited.
import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { killDriver, printAudit } from '../kill.ts';
import { buildRelease, driverFile } from '../release.ts';
import type { Options } from '../suite.ts';

const SEED = 1;
const PROCESSES = 2;
/** A fifth of the kills count from the start of the process, so that they also hit opening and recovery. */
const MOMENT = fc.record({
  from: fc.noBias(fc.constantFrom('start', 'load', 'load', 'load', 'load')),
  milliseconds: fc.noBias(fc.integer({ min: 0, max: 250 })),
});

/** Each call is a line in `effects`, with a fresh token that the next call is given. */
const HANDLER = `
import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
export default ({ step, after }, { runId: run, idempotencyKey: key }) => {
  const token = randomUUID();
  appendFileSync('effects', '\\n' + JSON.stringify({ run, step, after, key, token }));
  return token;
};`;

export default async function crashes({ sizes = [1_000], scratch }: Options): Promise<void> {
  const bundle = buildRelease(scratch, 'crashes', catalog());
  for (const kills of sizes) {
    const cwd = join(scratch, `crashes-${kills}`);
    mkdirSync(cwd);
    const moments = fc.sample(MOMENT, { seed: SEED, numRuns: kills });
    const lane = async (): Promise<void> => {
      for (let moment = moments.pop(); moment; moment = moments.pop())
        await killDriver(cwd, ['crash-load.mjs', bundle], moment);
    };
    await Promise.all(Array.from({ length: PROCESSES }, lane));

    const audit = spawnSync(process.execPath, [driverFile('crash-audit.mjs'), bundle], { cwd, encoding: 'utf8' });
    if (audit.status !== 0) throw new Error(`The audit failed:\n${audit.stderr}`);
    printAudit(kills, SEED, JSON.parse(audit.stdout));
  }
}

function catalog(): Record<string, string | object> {
  const call = (id: string, tool: string, after?: string): object => ({
    id,
    tool,
    with: { step: id, after: after ? [after, `\${{ steps.${after} }}`] : null },
  });
  return {
    'tools/effect.js': HANDLER,
    'tools/read.yaml': { effect: 'read', handler: './effect.js' },
    'tools/put.yaml': { idempotent: true, handler: './effect.js' },
    'tools/write.yaml': { handler: './effect.js' },
    'workflows/job.yaml': {
      input: { type: 'string' },
      steps: [
        call('look', 'read'),
        { id: 'both', parallel: [call('charge', 'write', 'look'), call('store', 'put', 'look')] },
        { id: 'ask', approval: {} },
        { ...call('count', 'put', 'store'), lock: '${{ input }}' },
        call('ship', 'write', 'count'),
      ],
    },
  };
}
