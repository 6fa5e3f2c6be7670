// A server's memory while one new release after another is deployed to it and used.
import { hash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BUNDLE_FILE, MANIFEST_FILE, type Manifest, releaseIdText } from '../../src/plan/release.ts';
import { runOnce } from '../measure.ts';
import { buildRelease, incrementTool } from '../release.ts';
import { printTable, printTargets } from '../report.ts';
import { startServer } from '../server.ts';
import type { Options } from '../suite.ts';

const READINGS = 5;
/** Long enough for a server to let go of an idle release. */
const SETTLE = 3_000;

/** Makes the release another one, far more quickly than a build would. Gives its id. */
function alter(bundle: string): string {
  writeFileSync(bundle, `// Another release.\n${readFileSync(bundle)}`);
  const file = join(dirname(bundle), MANIFEST_FILE);
  const manifest: Manifest = JSON.parse(readFileSync(file, 'utf8'));
  manifest.files[BUNDLE_FILE] = hash('sha256', readFileSync(bundle));
  manifest.release = hash('sha256', releaseIdText(manifest.files));
  writeFileSync(file, JSON.stringify(manifest));
  return manifest.release;
}

export default async function deploys({ sizes: [count = 100] = [], scratch }: Options): Promise<void> {
  const bundle = buildRelease(scratch, 'deploys', {
    ...incrementTool('read'),
    'workflows/count.yaml': { steps: [{ id: 'add', tool: 'increment', with: { n: 1 } }] },
  });
  const state = join(scratch, 'deploys-state');
  const server = await startServer(bundle, state);
  const readings: { deploys: number; resident: number; kept: number }[] = [];
  try {
    for (let n = 1; n <= count; n++) {
      const id = alter(bundle);
      runOnce({ cwd: scratch, args: [bundle, 'deploy', '--state', state] });
      const { status, release } = await server.call('/api/runs?wait=1m', { workflow: 'count' });
      if (status !== 'completed' || release !== id)
        throw new Error(`After deploy ${n}, a run ${status} on ${release}.`);
      if ((count - n) % Math.ceil(count / READINGS) !== 0) continue;
      await sleep(SETTLE);
      readings.push({ deploys: n, resident: server.resident(), kept: readdirSync(join(state, 'releases')).length });
    }
  } finally {
    await server.stop();
  }
  console.log('\n### A server through many deploys');
  printTable(
    ['Deploys', 'Resident, MiB', 'Releases kept'],
    readings.map(({ deploys, resident, kept }) => [String(deploys), resident.toFixed(1), String(kept)]),
  );
  const growth = (readings.at(-1)?.resident as number) / (readings[0]?.resident as number);
  printTargets([{ what: 'Memory at the last reading against the first', found: growth, atMost: 1.1 }]);
}
